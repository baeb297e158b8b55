// One bank on synchronous RAMs: one for each byte of a word, if the scratchpad is packed.
//
// A read is answered two cycles later, and sees the writes of all earlier cycles, though they reach
// the RAM only after the adders.
//
// A sum comes with a read of its row. An f32 sum shows three cycles later than another write.
module synapse_ram_bank #(
    parameter int Rows = synapse_pkg::BankRows
) (
    input  logic              clk_i,
    input  synapse_pkg::row_t read_row_i,
    output logic [31:0]       read_data_o,
    input  synapse_pkg::row_t write_row_i,
    input  logic [31:0]       write_data_i,
    input  logic [3:0]        strobes_i,
    input  logic              adds_i,
    input  logic              is_float_i
);
  localparam int Bits = Rows > 1 ? $clog2(Rows) : 1;
  // A write's age in cycles when it meets its cell's value, and when it goes to the RAM.
  localparam int Meets = 2;
  localparam int Lands = synapse_pkg::FloatSums ? 5 : 3;
  localparam int Parts = synapse_pkg::Packed ? 4 : 1;
  localparam int W = 32 / Parts;

  synapse_pkg::row_t read_row_q;
  logic [31:0] next_data, float_sum;
  logic [Meets:1] adds_int_q;
  logic [Lands-1:1] adds_float_q;

  for (genvar age = 1; age <= Lands + 1; age++) begin : gen_age
    synapse_pkg::row_t row_q;
    logic [31:0] data_q, value;
    logic [Parts-1:0] strobes_q;
    if (age == 1) begin : gen_first
      always_ff @(posedge clk_i) begin
        {row_q, strobes_q, data_q} <= {write_row_i, strobes_i[Parts-1:0], write_data_i};
      end
    end else begin : gen_later
      always_ff @(posedge clk_i) begin
        {row_q, strobes_q} <= {gen_age[age-1].row_q, gen_age[age-1].strobes_q};
        data_q <= age == Lands && adds_float_q[Lands-1] ? float_sum : gen_age[age-1].value;
      end
    end
    if (age == Meets) begin : gen_sum
      assign value = adds_int_q[Meets] ? read_data_o + data_q
          : adds_float_q[Meets] ? read_data_o : data_q;
    end else begin : gen_known
      assign value = data_q;
    end
  end

  for (genvar part = 0; part < Parts; part++) begin : gen_part
    localparam int Part = part;
    logic [W-1:0] from_ram, forwarded;

    // From the oldest write that the RAM's word may lack, to the newest.
    for (genvar age = Lands + 1; age >= Meets; age--) begin : gen_forward
      logic is_same, any;
      logic [W-1:0] newest;
      assign is_same = gen_age[age].row_q == read_row_q && gen_age[age].strobes_q[Part];
      if (age == Lands + 1) begin : gen_oldest
        assign {any, newest} = {is_same, gen_age[age].value[Part*W+:W]};
      end else begin : gen_newer
        assign {any, newest} = is_same ? {1'b1, gen_age[age].value[Part*W+:W]}
            : {gen_forward[age+1].any, gen_forward[age+1].newest};
      end
    end

    // A row past the end reads 0 and is not written, which is also how a port is left unused.
    assign forwarded = 32'(read_row_q) < Rows ? gen_forward[Meets].newest : '0;
    assign next_data[Part*W+:W] =
        32'(read_row_q) < Rows && !gen_forward[Meets].any ? from_ram : forwarded;

    synapse_ram #(.Width(W), .Depth(Rows), .AddressBits(Bits)) u_ram (
        .clk_i, .read_i(32'(read_row_i) < Rows), .read_address_i(read_row_i[Bits-1:0]),
        .read_data_o(from_ram),
        .write_i(32'(gen_age[Lands].row_q) < Rows && gen_age[Lands].strobes_q[Part]),
        .write_address_i(gen_age[Lands].row_q[Bits-1:0]),
        .write_data_i(gen_age[Lands].data_q[Part*W+:W])
    );
  end

  always_ff @(posedge clk_i) begin
    read_row_q <= read_row_i;
    read_data_o <= next_data;
    adds_int_q <= {adds_int_q[Meets-1:1], adds_i && !is_float_i};
    adds_float_q <= {adds_float_q[Lands-2:1], adds_i && is_float_i};
  end

  if (synapse_pkg::FloatSums) begin : gen_float_sums
    synapse_fadd #(.Depth(Lands - 1 - Meets)) u_fadd (
        .clk_i, .step_i(1'b1), .enable_i(adds_float_q[Meets]), .a_i(read_data_o),
        .b_i(gen_age[Meets].data_q), .sum_o(float_sum)
    );
  end else begin : gen_no_float_sums
    assign float_sum = '0;
  end

  logic unused_strobes;
  assign unused_strobes = ^strobes_i;
endmodule
