// Cuts each span into a burst for every page that it touches, and counts the unanswered bursts.
// The two address channels share one register, so bursts leave in the DMA's order.
module synapse_axi_bursts #(
    parameter int BusWords = 8,
    parameter int AddressBits = 30,
    parameter int ReachBits = 9,
    // Fewer than 2 to the power of this are unanswered in each direction.
    parameter int CountBits = 8
) (
    input  logic                   clk_i,
    input  logic                   clear_i,
    input  logic                   span_i,
    input  logic                   span_writes_i,
    input  logic                   span_is_narrow_i,
    input  logic                   span_waits_i,
    input  logic [AddressBits-1:0] span_address_i,
    input  logic [ReachBits-1:0]   span_reach_i,
    output logic                   span_ends_o,

    // A burst enters the register. Its first and last word count from the start of its page.
    output logic                   starts_write_o,
    output logic                   starts_narrow_o,
    output logic [7:0]             first_word_o,
    output logic [7:0]             last_word_o,
    input  logic                   may_write_i,

    output logic                   read_valid_o,
    input  logic                   read_ready_i,
    output logic                   write_valid_o,
    input  logic                   write_ready_i,
    output logic [AddressBits-1:0] address_o,
    output logic [7:0]             length_o,
    // The reads that are unanswered bring one word in each beat.
    output logic                   is_narrow_o,

    input  logic                   read_ends_i,
    input  logic                   write_ends_i,
    output logic                   is_reading_o,
    output logic                   is_writing_o
);
  localparam int PageBits = synapse_axi_pkg::PageBits;
  localparam int RowShift = $clog2(BusWords);

  logic [ReachBits-PageBits-1:0] page_q;
  logic [CountBits-1:0] reads_q, writes_q;
  logic is_free, is_last, may_read, starts_read, starts;

  assign is_reading_o = reads_q != '0;
  assign is_writing_o = writes_q != '0;
  assign is_last = page_q == span_reach_i[ReachBits-1:PageBits];
  assign first_word_o = page_q == '0 ? span_address_i[PageBits-1:0] : '0;
  assign last_word_o = is_last ? span_reach_i[PageBits-1:0] : '1;

  assign is_free = (!read_valid_o || read_ready_i) && (!write_valid_o || write_ready_i);
  assign may_read = reads_q != '1 && !(span_waits_i && is_writing_o)
      && !((span_is_narrow_i || is_narrow_o) && is_reading_o);
  assign starts_read = is_free && span_i && !span_writes_i && may_read;
  assign starts_write_o = is_free && span_i && span_writes_i && may_write_i && writes_q != '1;
  assign starts_narrow_o = starts_read && span_is_narrow_i;
  assign starts = starts_read || starts_write_o;
  assign span_ends_o = starts && is_last;

  always_ff @(posedge clk_i) begin
    if (is_free) begin
      address_o <= {span_address_i[AddressBits-1:PageBits] + (AddressBits - PageBits)'(page_q),
                    first_word_o};
      length_o <= span_is_narrow_i ? last_word_o - first_word_o
          : (last_word_o >> RowShift) - (first_word_o >> RowShift);
    end
    if (clear_i) begin
      {read_valid_o, write_valid_o, is_narrow_o, page_q, reads_q, writes_q} <= '0;
    end else begin
      if (is_free) {read_valid_o, write_valid_o} <= {starts_read, starts_write_o};
      if (starts_read) is_narrow_o <= span_is_narrow_i;
      if (starts) page_q <= is_last ? '0 : page_q + 1'b1;
      if (starts_read != read_ends_i) reads_q <= read_ends_i ? reads_q - 1'b1 : reads_q + 1'b1;
      if (starts_write_o != write_ends_i) begin
        writes_q <= write_ends_i ? writes_q - 1'b1 : writes_q + 1'b1;
      end
    end
  end
endmodule
