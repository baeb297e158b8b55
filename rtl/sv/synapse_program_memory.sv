// The commands. The boot transfer writes a row of them with each beat. A pipelined sequencer gets
// its command a cycle after it names the position.
module synapse_program_memory (
    input  logic                                 clk_i,
    input  logic                                 write_i,
    input  logic [31:0]                          word_address_i,
    input  logic [synapse_pkg::PayloadBits+31:0] row_i,
    input  logic [31:0]                          position_i,
    output synapse_pkg::command_t                command_o
);
  localparam int Bits = synapse_pkg::CommandBits;
  localparam int RowBits = $bits(row_i);
  localparam int PerRow = RowBits / Bits;
  localparam int Rows = synapse_pkg::ProgramCapacity / PerRow;

  logic [$clog2(Rows)-1:0] read_address, write_address;
  logic [$clog2(PerRow)-1:0] place;
  logic [RowBits-1:0] row;

  assign read_address = position_i[$clog2(PerRow)+:$clog2(Rows)];
  assign write_address = word_address_i[$clog2(RowBits/32)+:$clog2(Rows)];
  assign command_o = row[32'(place)*Bits+:Bits];

  synapse_stage #(.Width($clog2(PerRow)), .Depth(synapse_pkg::SequencerDepth)) u_place (
      .clk_i, .enable_i(1'b1), .data_i(position_i[0+:$clog2(PerRow)]), .data_o(place)
  );

  if (synapse_pkg::SequencerDepth > 0) begin : gen_ram
    synapse_ram #(.Width(RowBits), .Depth(Rows), .AddressBits($clog2(Rows))) u_ram (
        .clk_i, .read_i(1'b1), .read_address_i(read_address), .read_data_o(row), .write_i,
        .write_address_i(write_address), .write_data_i(row_i)
    );
  end else begin : gen_registers
    logic [RowBits-1:0] rows_q[Rows];
    assign row = rows_q[read_address];
    always_ff @(posedge clk_i) begin
      if (write_i) rows_q[write_address] <= row_i;
    end
  end

  logic unused_address;
  assign unused_address = ^{word_address_i, position_i};
endmodule
