// Gives each lane its element of the words that main memory answered, in every part of its word.
module synapse_beat_elements #(
    parameter int Lanes = synapse_pkg::DmaLanes
) (
    input  logic [1:0]          log2_parts_i,
    input  logic [1:0]          address_i,
    input  logic [Lanes*32-1:0] data_i,
    output logic [Lanes*32-1:0] elements_o
);
  logic [Lanes*16-1:0] halves;
  logic [Lanes*8-1:0] bytes;

  always_comb begin
    {halves, bytes} = '0;
    elements_o = data_i;
    if (log2_parts_i != '0) begin
      halves = address_i[0] ? data_i[16+:Lanes*16] : data_i[0+:Lanes*16];
      bytes  = (Lanes * 8)'(data_i[0+:Lanes*8+24] >> {address_i, 3'd0});
      for (int lane = 0; lane < Lanes; lane++) begin
        elements_o[lane*32+:32] =
            log2_parts_i[1] ? {4{bytes[lane*8+:8]}} : {2{halves[lane*16+:16]}};
      end
    end
  end
endmodule
