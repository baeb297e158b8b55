// Counts a run's cycles, each under exactly one cause, and the bytes that main memory moved.
module synapse_counters (
    input  logic                                clk_i,
    input  logic                                rst_ni,
    input  logic                                start_i,
    input  logic                                running_i,
    input  logic                                array_busy_i,
    input  logic                                stall_i,
    input  logic                                iterating_i,
    input  logic                                dma_idle_i,
    input  logic [2:0]                          oldest_kind_i,
    input  logic                                accepted_i,
    input  logic [2:0]                          accepted_kind_i,
    input  logic [15:0]                         accepted_bytes_i,
    output logic [synapse_pkg::Counters*64-1:0] counters_o
);
  logic [3:0] cause, traffic;

  always_comb begin
    if (stall_i) cause = synapse_pkg::CountBankConflict;
    else if (iterating_i) cause = synapse_pkg::CountActive;
    else if (array_busy_i) cause = synapse_pkg::CountFillDrain;
    else if (dma_idle_i) cause = synapse_pkg::CountSequencer;
    else if (oldest_kind_i == synapse_pkg::TransferBoot || oldest_kind_i == synapse_pkg::TransferBind
             || oldest_kind_i == synapse_pkg::TransferConfigure)
      cause = synapse_pkg::CountConfigure;
    else cause = synapse_pkg::CountDma;

    case (accepted_kind_i)
      synapse_pkg::TransferBoot, synapse_pkg::TransferConfigure:
        traffic = synapse_pkg::CountConfigBytes;
      synapse_pkg::TransferStore: traffic = synapse_pkg::CountWriteBytes;
      default: traffic = synapse_pkg::CountReadBytes;
    endcase
  end

  for (genvar counter = 0; counter < synapse_pkg::Counters; counter++) begin : gen_counter
    localparam logic [3:0] Id = 4'(counter);
    logic [63:0] count_q;
    assign counters_o[counter*64+:64] = count_q;
    always_ff @(posedge clk_i) begin
      if (start_i || !rst_ni)
        count_q <= 64'(rst_ni && (Id == synapse_pkg::CountCycles || Id == cause));
      else if (running_i && (Id == synapse_pkg::CountCycles || Id == cause))
        count_q <= count_q + 64'd1;
      else if (accepted_i && Id == traffic) count_q <= count_q + 64'(accepted_bytes_i);
    end
  end
endmodule
