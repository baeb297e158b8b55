# Timing constraints for synapse_axi. To change a figure, set its variable before you read this file.
if {![info exists synapse_period]} { set synapse_period 6.0 }
# The share of the period that lies outside the block, at each port of the two buses.
if {![info exists synapse_outside]} { set synapse_outside 0.25 }

create_clock -name synapse_clk -period $synapse_period [get_ports clk_i]

set synapse_inputs [get_ports {
  m_axi_awready m_axi_wready m_axi_bid* m_axi_bresp* m_axi_bvalid m_axi_arready
  m_axi_rid* m_axi_rdata* m_axi_rresp* m_axi_rlast m_axi_rvalid
  s_axil_awaddr* s_axil_awprot* s_axil_awvalid s_axil_wdata* s_axil_wstrb* s_axil_wvalid
  s_axil_bready s_axil_araddr* s_axil_arprot* s_axil_arvalid s_axil_rready
}]
set_input_delay -clock synapse_clk [expr {$synapse_period * $synapse_outside}] $synapse_inputs
set_output_delay -clock synapse_clk [expr {$synapse_period * $synapse_outside}] [all_outputs]

# The reset reaches only synapse_reset_synchronizer. There is no other false or multicycle path.
set_false_path -from [get_ports rst_ni]
