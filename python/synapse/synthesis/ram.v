// Replaces one of Yosys's memories with cells that have its timing, and none of its function.
(* techmap_celltype = "$mem_v2" *)
module ram_timing #(
    parameter MEMID = "", SIZE = 1, OFFSET = 0, ABITS = 1, WIDTH = 1, INIT = 0,
    parameter RD_PORTS = 1, RD_CLK_ENABLE = 0, RD_CLK_POLARITY = 0, RD_WIDE_CONTINUATION = 0,
    parameter RD_TRANSPARENCY_MASK = 0, RD_COLLISION_X_MASK = 0, RD_CE_OVER_SRST = 0,
    parameter RD_ARST_VALUE = 0, RD_SRST_VALUE = 0, RD_INIT_VALUE = 0,
    parameter WR_PORTS = 1, WR_CLK_ENABLE = 0, WR_CLK_POLARITY = 0, WR_WIDE_CONTINUATION = 0,
    parameter WR_PRIORITY_MASK = 0
) (
    input [RD_PORTS-1:0] RD_CLK, RD_EN, RD_ARST, RD_SRST,
    input [RD_PORTS*ABITS-1:0] RD_ADDR,
    output [RD_PORTS*WIDTH-1:0] RD_DATA,
    input [WR_PORTS-1:0] WR_CLK,
    input [WR_PORTS*ABITS-1:0] WR_ADDR,
    input [WR_PORTS*WIDTH-1:0] WR_EN, WR_DATA
);
  localparam WriteBits = WR_PORTS * (ABITS + 2 * WIDTH), ReadBits = ABITS + 2;
  wire [WriteBits-1:0] write = {WR_ADDR, WR_EN, WR_DATA};
  wire [WriteBits:0] any_write;
  wire contents;
  genvar port, i;

  // A join's output changes when the last of the bits before it does.
  assign any_write[0] = 1'b0;
  for (i = 0; i < WriteBits; i = i + 1) begin : writes
    ram_join all (.A(any_write[i]), .B(write[i]), .Y(any_write[i+1]));
  end
  (* keep *) ram_register words (.CLK(WR_CLK[0]), .D(any_write[WriteBits]), .Q(contents));

  for (port = 0; port < RD_PORTS; port = port + 1) begin : reads
    wire [ReadBits-1:0] request = {RD_EN[port], RD_SRST[port], RD_ADDR[port*ABITS+:ABITS]};
    wire [ReadBits:0] any_request;
    wire start, data;
    assign any_request[0] = contents;
    for (i = 0; i < ReadBits; i = i + 1) begin : bits
      ram_join all (.A(any_request[i]), .B(request[i]), .Y(any_request[i+1]));
    end
    if (RD_CLK_ENABLE[port])
      ram_register address (.CLK(RD_CLK[port]), .D(any_request[ReadBits]), .Q(start));
    else assign start = any_request[ReadBits];
    ram_access access (.A(start), .Y(data));
    // A driver for each bit, or logic would be simplified as if the bits were equal.
    for (i = 0; i < WIDTH; i = i + 1) begin : drivers
      ram_join driver (.A(data), .B(1'b0), .Y(RD_DATA[port*WIDTH+i]));
    end
  end
endmodule
