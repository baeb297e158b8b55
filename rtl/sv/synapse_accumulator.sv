// What a store writes to a bank that is read within the cycle: its word, or that plus the cell.
module synapse_accumulator (
    input  logic                enable_i,
    input  synapse_pkg::store_t store_i,
    input  logic [31:0]         cell_i,
    input  logic [31:0]         data_i,
    output logic [31:0]         data_o
);
  logic [31:0] float_sum;
  logic adds_float;

  assign adds_float = enable_i && store_i.is_float;

  if (synapse_pkg::FloatSums) begin : gen_float_sums
    synapse_fadd #(.Depth(0)) u_fadd (
        .clk_i(1'b0), .step_i(1'b0), .enable_i(adds_float), .a_i(cell_i), .b_i(data_i),
        .sum_o(float_sum)
    );
  end else begin : gen_no_float_sums
    assign float_sum = '0;
  end

  assign data_o = !store_i.adds ? data_i : store_i.is_float ? float_sum : cell_i + data_i;

  logic unused_store;
  assign unused_store = ^{adds_float, store_i.strobes, store_i.reads, store_i.writes};
endmodule
