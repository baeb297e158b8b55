// Keeps the beats of a `store` that were read from a pipelined scratchpad until main memory takes
// them. It holds as many as it takes to offer one in every cycle.
module synapse_store_buffer #(
    parameter int Lanes = synapse_pkg::DmaLanes,
    parameter int Width = 1
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    // A beat is sent to the scratchpad, whose words come `Latency` cycles later.
    input  logic                read_i,
    input  logic [Width-1:0]    beat_i,
    input  logic [Lanes*32-1:0] data_i,
    // These count the beats that are still being read.
    output logic                full_o,
    output logic                empty_o,
    output logic                valid_o,
    input  logic                ready_i,
    output logic [Width-1:0]    beat_o,
    output logic [Lanes*32-1:0] data_o
);
  localparam int Latency = 6;
  localparam int Bits = 3;

  logic [Width-1:0] beats_q[1 << Bits];
  logic [Bits:0] read_q, arrived_q, taken_q;
  logic arrives;

  assign full_o = read_q == {!taken_q[Bits], taken_q[Bits-1:0]};
  assign empty_o = read_q == taken_q;
  assign valid_o = arrived_q != taken_q;
  assign beat_o = beats_q[taken_q[Bits-1:0]];

  synapse_clearable_stage #(.Depth(Latency)) u_reading (
      .clk_i, .clear_i(!rst_ni), .enable_i(1'b1), .data_i(read_i), .data_o(arrives)
  );

  // A memory for each lane, so that none is large enough to need a RAM.
  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    logic [31:0] words_q[1 << Bits];
    assign data_o[lane*32+:32] = words_q[taken_q[Bits-1:0]];
    always_ff @(posedge clk_i) begin
      if (arrives) words_q[arrived_q[Bits-1:0]] <= data_i[lane*32+:32];
    end
  end

  always_ff @(posedge clk_i) begin
    if (read_i) beats_q[read_q[Bits-1:0]] <= beat_i;
    if (!rst_ni) begin
      {read_q, arrived_q, taken_q} <= '0;
    end else begin
      if (read_i) read_q <= read_q + 1'b1;
      if (arrives) arrived_q <= arrived_q + 1'b1;
      if (valid_o && ready_i) taken_q <= taken_q + 1'b1;
    end
  end
endmodule
