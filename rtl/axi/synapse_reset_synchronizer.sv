// Follows `rst_ni` down at once, and up at the second edge of the clock after it. Replace this
// module with your library's cell if it has one.
module synapse_reset_synchronizer (
    input  logic clk_i,
    input  logic rst_ni,
    output logic rst_no
);
  (* async_reg = "true" *) logic [1:0] stages_q;

  assign rst_no = stages_q[1];

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) stages_q <= 2'b00;
    else stages_q <= {stages_q[0], 1'b1};
  end
endmodule
