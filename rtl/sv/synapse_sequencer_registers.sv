// The sequencer's registers. The named ones are flops, because transfers and launches copy them all
// at once. The rest are a memory, with a copy for each of the two read ports.
module synapse_sequencer_registers (
    input  logic                          clk_i,
    input  logic                          clear_i,
    input  logic [7:0]                    a_i, b_i,
    output logic [31:0]                   a_o, b_o,
    input  logic                          write_i,
    input  logic [7:0]                    write_number_i,
    input  logic [31:0]                   write_data_i,
    output synapse_pkg::named_registers_t named_o
);
  localparam int Named = synapse_pkg::RegFirstGeneral;
  localparam int Bits = $clog2(synapse_pkg::RegCount);

  logic [Bits-1:0] written;
  logic [2*Bits-1:0] numbers;
  logic [63:0] values;

  assign written = write_number_i[Bits-1:0];
  assign numbers = {b_i[Bits-1:0], a_i[Bits-1:0]};
  assign {b_o, a_o} = values;

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      named_o <= '0;
    end else if (write_i) begin
      for (int number = 1; number < Named; number++) begin
        if (32'(written) == number) named_o[number*32+:32] <= write_data_i;
      end
    end
  end

  for (genvar port = 0; port < 2; port++) begin : gen_read
    logic [Bits-1:0] number;
    logic [31:0] general;
    assign number = numbers[port*Bits+:Bits];
    assign values[port*32+:32] = 32'(number) < Named ? named_o[32'(number)*32+:32] : general;
    // A named register's number wraps around to an index past the end.
    synapse_clearable_memory #(
        .Width(32), .Depth(synapse_pkg::RegCount - Named), .IndexBits(Bits)
    ) u_general (
        .clk_i, .clear_i, .write_i, .write_index_i(written - Bits'(Named)), .write_data_i,
        .read_i(1'b1), .read_index_i(number - Bits'(Named)), .read_data_o(general)
    );
  end

  logic unused_numbers;
  assign unused_numbers = ^{a_i, b_i, write_number_i};
endmodule
