// The flags follow the number of entries, and any one entry is offered and then completed in its
// turn, unchanged.
module prove_dma_queue #(
    parameter int Depth = synapse_pkg::DmaQueueDepth
) (
    input logic clk,
    input logic wants_push, wants_offer, wants_complete, wants_to_follow,
    input logic entry
);
  logic rst_n = 1'b0;
  logic push, offer, complete, full, empty, can_offer, offered, oldest;
  logic [4:0] held, in_flight;
  // The entry that is followed, and its place from the oldest, which is 1.
  logic followed;
  logic [4:0] place;

  assign push = wants_push && !full;
  assign offer = wants_offer && can_offer;
  assign complete = wants_complete && in_flight != '0;

  synapse_dma_queue #(.Width(1), .Depth(Depth)) u_queue (
      .clk_i(clk), .rst_ni(rst_n), .push_i(push), .entry_i(entry), .full_o(full),
      .can_offer_o(can_offer), .offered_o(offered), .offer_ends_i(offer), .empty_o(empty),
      .oldest_o(oldest), .complete_i(complete)
  );

  always_ff @(posedge clk) begin
    rst_n <= 1'b1;
    held <= held + 5'(push) - 5'(complete);
    in_flight <= in_flight + 5'(offer) - 5'(complete);
    if (place != '0) begin
      place <= place - 5'(complete);
    end else if (push && wants_to_follow) begin
      followed <= entry;
      place <= held + 5'd1 - 5'(complete);
    end
    if (!rst_n) {held, in_flight, place} <= '0;
  end

  always_comb begin
    if (rst_n) begin
      assert (full == (held == Depth));
      assert (empty == (held == '0));
      assert (can_offer == (held != in_flight));
      if (place == in_flight + 5'd1) assert (offered == followed);
      if (place == 5'd1) assert (oldest == followed);
    end
  end
endmodule
