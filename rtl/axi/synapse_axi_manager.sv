// Serves the memory port of `synapse_top` over AXI4, inside a window. Addresses count words here.
module synapse_axi_manager #(
    parameter int Lanes = synapse_pkg::DmaLanes,
    parameter int BusWords = 8,
    parameter int AddressBits = 30,
    parameter int BeatsInFlight = 128
) (
    input  logic                   clk_i,
    // Only once it has drained, or with the bus's own reset.
    input  logic                   clear_i,
    // It takes and answers no more beats, and finishes the bursts that it has begun.
    input  logic                   stop_i,
    output logic                   drained_o,
    input  logic [AddressBits-1:0] base_i,
    input  logic [31:0]            limit_i,
    // The first error since `clear_i`.
    output logic [7:0]             cause_o,

    input  logic                   mem_valid_i,
    output logic                   mem_ready_o,
    input  logic                   mem_write_i,
    input  logic [31:0]            mem_address_i,
    input  logic [15:0]            mem_words_i,
    input  logic [Lanes*4-1:0]     mem_strobes_i,
    input  logic                   mem_run_ends_i,
    input  logic [Lanes*32-1:0]    mem_wdata_i,
    output logic                   mem_answer_o,
    output logic [Lanes*32-1:0]    mem_rdata_o,

    output logic                   arvalid_o, awvalid_o,
    input  logic                   arready_i, awready_i,
    output logic [AddressBits-1:0] address_o,
    output logic [7:0]             length_o,
    output logic                   is_narrow_o,
    input  logic                   rvalid_i, rlast_i,
    output logic                   rready_o,
    input  logic [BusWords*32-1:0] rdata_i,
    input  logic [1:0]             rresp_i,
    output logic                   wvalid_o, wlast_o,
    input  logic                   wready_i,
    output logic [BusWords*32-1:0] wdata_o,
    output logic [BusWords*4-1:0]  wstrb_o,
    input  logic                   bvalid_i,
    input  logic [1:0]             bresp_i
);
  localparam int Wider = Lanes > BusWords ? Lanes : BusWords;
  localparam int Narrower = Lanes > BusWords ? BusWords : Lanes;
  localparam int SpanWords = 16 * Narrower > 2 * Lanes ? 16 * Narrower : 2 * Lanes;
  localparam int ReachBits = $clog2(SpanWords + (1 << synapse_axi_pkg::PageBits));
  // `mem_ready_o` is a register, so it promises room for the beats that are on their way too.
  localparam int Reserve = 5;
  localparam int WriteReserve = 3 * (Wider + BusWords);
  localparam int WriteBits = $clog2(SpanWords + WriteReserve + 3 * Wider);
  localparam int ReadBits = $clog2(2 * Wider + 2 * BusWords);

  logic beat, beat_reads, outside, stops, has_span, has_more_spans, span_ends;
  logic [WriteBits:0] beat_start, beat_end, write_ring_end, sent, unsent;
  logic [Lanes-1:0] write_lanes;
  logic [Lanes*4-1:0] write_strobes;
  logic [Lanes*32-1:0] write_data;
  logic new_span, new_writes, new_is_narrow, new_waits, span_writes, span_is_narrow, span_waits;
  logic [AddressBits-1:0] new_address, span_address;
  logic [ReachBits-1:0] new_reach, span_reach;
  logic [7:0] first_word, last_word;
  logic starts_write, starts_narrow, is_reading, is_writing, writes_done, reads, writes;
  logic room_for_spans, room_for_beats, room_for_bursts, failed_q, unused_positions;

  // A response that nothing waits for is from before a reset, and is dropped.
  assign reads = rvalid_i && rready_o && is_reading;
  assign writes = bvalid_i && is_writing;
  assign stops = stop_i || failed_q;
  assign writes_done = !has_span && !has_more_spans && !is_writing;
  assign drained_o = writes_done && !new_span && !is_reading;
  assign unsent = write_ring_end - sent;
  assign unused_positions = ^{beat_start, beat_end};

  synapse_axi_intake #(
      .Lanes(Lanes), .BusWords(BusWords), .SpanWords(SpanWords), .AddressBits(AddressBits),
      .PositionBits(WriteBits + 1), .ReachBits(ReachBits)
  ) u_intake (
      .clk_i, .clear_i, .stop_i(stops), .base_i, .limit_i, .outside_o(outside),
      .writes_done_i(writes_done), .take_i(mem_valid_i && mem_ready_o), .write_i(mem_write_i),
      .address_i(mem_address_i), .words_i(mem_words_i), .run_ends_i(mem_run_ends_i),
      .strobes_i(mem_strobes_i), .data_i(mem_wdata_i), .beat_o(beat), .beat_reads_o(beat_reads),
      .beat_start_o(beat_start), .beat_end_o(beat_end), .write_strobes_o(write_strobes),
      .write_lanes_o(write_lanes), .write_data_o(write_data), .write_ring_end_o(write_ring_end),
      .span_o(new_span), .span_writes_o(new_writes), .span_is_narrow_o(new_is_narrow),
      .span_waits_o(new_waits), .span_address_o(new_address), .span_reach_o(new_reach)
  );
  synapse_fifo #(.Width(3 + AddressBits + ReachBits), .Depth(8), .Reserve(Reserve)) u_spans (
      .clk_i, .clear_i, .push_i(new_span),
      .entry_i({new_writes, new_is_narrow, new_waits, new_address, new_reach}),
      .has_room_o(room_for_spans), .valid_o(has_span),
      .head_o({span_writes, span_is_narrow, span_waits, span_address, span_reach}),
      .has_more_o(has_more_spans), .pop_i(span_ends)
  );
  synapse_axi_bursts #(
      .BusWords(BusWords), .AddressBits(AddressBits), .ReachBits(ReachBits),
      .CountBits($clog2(BeatsInFlight))
  ) u_bursts (
      .clk_i, .clear_i, .span_i(has_span), .span_writes_i(span_writes),
      .span_is_narrow_i(span_is_narrow), .span_waits_i(span_waits), .span_address_i(span_address),
      .span_reach_i(span_reach), .span_ends_o(span_ends), .starts_write_o(starts_write),
      .starts_narrow_o(starts_narrow), .first_word_o(first_word), .last_word_o(last_word),
      .may_write_i(room_for_bursts), .read_valid_o(arvalid_o), .read_ready_i(arready_i),
      .write_valid_o(awvalid_o), .write_ready_i(awready_i), .address_o, .length_o, .is_narrow_o,
      .read_ends_i(reads && rlast_i), .write_ends_i(writes), .is_reading_o(is_reading),
      .is_writing_o(is_writing)
  );
  synapse_axi_writes #(.Lanes(Lanes), .BusWords(BusWords), .RingWords(1 << WriteBits)) u_writes (
      .clk_i, .clear_i, .lanes_i(write_lanes), .position_i(beat_start[WriteBits-1:0]),
      .strobes_i(write_strobes), .data_i(write_data), .sent_o(sent), .burst_i(starts_write),
      .first_word_i(first_word), .last_word_i(last_word), .has_room_o(room_for_bursts),
      .valid_o(wvalid_o), .ready_i(wready_i), .data_o(wdata_o), .strobes_o(wstrb_o),
      .last_o(wlast_o)
  );
  synapse_axi_answers #(
      .Lanes(Lanes), .BusWords(BusWords), .RingWords(1 << ReadBits), .BeatsInFlight(BeatsInFlight),
      .Reserve(Reserve)
  ) u_answers (
      .clk_i, .clear_i, .stop_i(stops), .beat_i(beat), .beat_reads_i(beat_reads),
      .beat_start_i(beat_start[ReadBits:0]), .beat_end_i(beat_end[ReadBits:0]),
      .has_room_o(room_for_beats), .writes_done_i(writes_done), .starts_narrow_i(starts_narrow),
      .first_word_i(first_word), .is_narrow_i(is_narrow_o), .valid_i(rvalid_i && is_reading),
      .ready_o(rready_o), .data_i(rdata_i), .last_i(rlast_i), .answer_o(mem_answer_o),
      .data_o(mem_rdata_o)
  );

  always_ff @(posedge clk_i) begin
    mem_ready_o <= !clear_i && !stops && room_for_spans && room_for_beats
        && 32'(unsent) <= (1 << WriteBits) - WriteReserve;
    if (clear_i) begin
      failed_q <= 1'b0;
      cause_o  <= synapse_axi_pkg::CauseNone;
    end else if (!failed_q) begin
      failed_q <= outside || reads && rresp_i[1] || writes && bresp_i[1];
      if (outside) begin
        cause_o <= synapse_axi_pkg::CauseOutsideWindow;
      end else if (reads && rresp_i[1]) begin
        if (rresp_i[0]) cause_o <= synapse_axi_pkg::CauseReadDecodeError;
        else cause_o <= synapse_axi_pkg::CauseReadSlaveError;
      end else if (writes && bresp_i[1]) begin
        if (bresp_i[0]) cause_o <= synapse_axi_pkg::CauseWriteDecodeError;
        else cause_o <= synapse_axi_pkg::CauseWriteSlaveError;
      end
    end
  end
endmodule
