// Fetches commands ahead of a pipelined sequencer, and reads their operands.
//
// A jump starts it again, which takes three cycles. Operand a is forwarded from the command before.
// Operand b has an addition to make, so it waits a cycle for that command's result.
module synapse_command_pipeline (
    input  logic                  clk_i,
    input  logic                  booted_i,
    input  logic [31:0]           position_i,
    output logic [31:0]           fetch_position_o,
    input  synapse_pkg::command_t fetched_i,
    // The command whose registers are read, and their values.
    output synapse_pkg::command_t decoded_o,
    input  logic [31:0]           a_i, b_i,
    // The command at `position_i`.
    output logic                  valid_o,
    output synapse_pkg::command_t command_o,
    output logic [31:0]           x_o, y_o,
    input  logic                  writes_i,
    input  logic [31:0]           result_i,
    input  logic                  executes_i,
    input  logic                  jumps_i
);
  localparam int Bits = $clog2(synapse_pkg::RegCount);

  logic [31:0] fetched_position_q;
  logic [Bits-1:0] written;
  logic restarts_q, decoded_q, has_result, is_free, passes_on, moves;

  assign written = command_o.result[Bits-1:0];
  assign has_result = valid_o && writes_i && written != '0;
  assign is_free = !valid_o || executes_i;
  assign passes_on = decoded_q && is_free && !(has_result && decoded_o.b[Bits-1:0] == written);
  assign moves = !decoded_q || passes_on;
  assign fetch_position_o =
      restarts_q ? position_i : moves ? fetched_position_q + 32'd1 : fetched_position_q;

  always_ff @(posedge clk_i) begin
    restarts_q <= !booted_i || executes_i && jumps_i;
    fetched_position_q <= fetch_position_o;
    decoded_q <= !restarts_q;
    if (moves) decoded_o <= fetched_i;
    if (restarts_q) valid_o <= 1'b0;
    else if (is_free) valid_o <= passes_on && !(executes_i && jumps_i);
    if (is_free) begin
      command_o <= decoded_o;
      x_o <= has_result && decoded_o.a[Bits-1:0] == written ? result_i : a_i;
      y_o <= b_i + decoded_o.immediate;
    end
  end
endmodule
