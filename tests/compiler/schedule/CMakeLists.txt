synapse_test(schedule USES synapse_schedule)
