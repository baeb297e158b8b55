// Main memory's side of a beat: from the address and count of its elements to words and strobes.
// Each lane has one element in its low bits, which goes to its place among the bytes.
module synapse_beat_bytes #(
    parameter int Lanes = synapse_pkg::DmaLanes
) (
    input  logic [1:0]          log2_parts_i,
    input  logic [31:0]         address_i,
    input  logic [15:0]         count_i,
    input  logic [Lanes*32-1:0] elements_i,
    output logic [31:0]         address_o,
    output logic [15:0]         words_o,
    output logic [15:0]         bytes_o,
    output logic [Lanes*4-1:0]  strobes_o,
    output logic [Lanes*32-1:0] data_o
);
  localparam int Bits = $clog2(Lanes) + 3;

  logic [Bits-1:0] bytes;
  logic [1:0] skipped;
  logic unused_count;

  assign unused_count = ^count_i;
  assign address_o = address_i >> log2_parts_i;
  assign skipped = count_i == '0 ? '0 : 2'({address_i[1:0], 2'd0} >> log2_parts_i);
  assign bytes = {count_i[Bits-3:0], 2'd0} >> log2_parts_i;
  assign bytes_o = 16'(bytes);
  assign words_o = (bytes_o + 16'(skipped) + 16'd3) >> 2;
  assign strobes_o = ~({Lanes * 4{1'b1}} << bytes) << skipped;

  logic [Lanes*16-1:0] narrow;
  always_comb begin
    narrow = '0;
    data_o = elements_i;
    if (log2_parts_i != '0) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        if (log2_parts_i[1]) narrow[lane*8+:8] = elements_i[lane*32+:8];
        else narrow[lane*16+:16] = elements_i[lane*32+:16];
      end
      data_o[0+:Lanes*16+32] = {32'd0, narrow} << {skipped, 3'd0};
    end
  end
endmodule
