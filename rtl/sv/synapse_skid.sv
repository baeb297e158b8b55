// Carries each step's requests from the tiles to their rounds, and the stalls back.
//
// The tiles see a stall three cycles late, when they have made up to three more steps. A shift
// register keeps those steps' requests, and the stalls that are on their way say which one is next.
module synapse_skid #(
    parameter int Valids = 1,
    parameter int Width = 1
) (
    input  logic              clk_i,
    input  logic              busy_i,
    input  logic [Valids-1:0] valid_i,
    input  logic [Width-1:0]  data_i,
    output logic [Valids-1:0] valid_o,
    output logic [Width-1:0]  data_o,
    input  logic              stall_i,
    // Whether the tiles step in the next cycle, and in this one.
    output logic              will_step_o,
    output logic              step_o
);
  localparam int Depth = 3;

  logic [Depth-1:0] stalls_q;
  logic [1:0] behind_q;
  logic [Depth*Valids-1:0] valids_q;
  logic [Depth*Width-1:0] datas_q;
  logic [Valids-1:0] next_valid;
  logic [Width-1:0] next_data;

  assign will_step_o = !stalls_q[Depth-2];
  assign step_o = !stalls_q[Depth-1];

  always_comb begin
    {next_valid, next_data} = {valid_i, data_i};
    for (int place = 0; place < Depth; place++) begin
      if (32'(behind_q) == place + 1) begin
        {next_valid, next_data} = {valids_q[place*Valids+:Valids], datas_q[place*Width+:Width]};
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!busy_i) begin
      {stalls_q, behind_q, valids_q, valid_o} <= '0;
    end else begin
      stalls_q <= {stalls_q[Depth-2:0], stall_i};
      behind_q <= behind_q + 2'(stall_i) - 2'(stalls_q[Depth-1]);
      if (step_o) valids_q <= {valids_q[0+:(Depth-1)*Valids], valid_i};
      if (!stall_i) valid_o <= next_valid;
    end
    if (step_o) datas_q <= {datas_q[0+:(Depth-1)*Width], data_i};
    if (!stall_i) data_o <= next_data;
  end
endmodule
