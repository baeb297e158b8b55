// Fires when the step code at its stage reaches its threshold.
module synapse_trigger (
    input  synapse_pkg::trigger_t trigger_i,
    input  synapse_pkg::history_t history_i,
    output logic                  fires_o
);
  localparam int Bits = synapse_pkg::StepBits;

  assign fires_o = trigger_i.threshold != '0
      && history_i[32'(trigger_i.stage)*Bits+:Bits] >= trigger_i.threshold;
endmodule
