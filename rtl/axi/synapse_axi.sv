// The array as a block of an SoC: an AXI4 manager, AXI4-Lite registers and an interrupt.
//
// All ports follow `clk_i`. `rst_ni` may fall and rise at any time, and must reset the other side
// of both buses too; the register `abort` stops the array alone. synapse_registers.h lists the
// registers.
module synapse_axi #(
    // A power of two from 32 to 1,024.
    parameter int DataWidth = synapse_axi_pkg::DataWidth,
    // From 16 to 64.
    parameter int AddressWidth = 32,
    // From 1.
    parameter int IdWidth = 1,
    // The DMA's beats that may await memory: a power of two from 32. With 32 more than
    // memory's latency in cycles, the DMA runs at its full rate.
    parameter int BeatsInFlight = synapse_axi_pkg::BeatsInFlight
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    output logic                    irq,

    output logic [IdWidth-1:0]      m_axi_awid,
    output logic [AddressWidth-1:0] m_axi_awaddr,
    output logic [7:0]              m_axi_awlen,
    output logic [2:0]              m_axi_awsize,
    output logic [1:0]              m_axi_awburst,
    output logic                    m_axi_awlock,
    output logic [3:0]              m_axi_awcache,
    output logic [2:0]              m_axi_awprot,
    output logic                    m_axi_awvalid,
    input  logic                    m_axi_awready,
    output logic [DataWidth-1:0]    m_axi_wdata,
    output logic [DataWidth/8-1:0]  m_axi_wstrb,
    output logic                    m_axi_wlast,
    output logic                    m_axi_wvalid,
    input  logic                    m_axi_wready,
    input  logic [IdWidth-1:0]      m_axi_bid,
    input  logic [1:0]              m_axi_bresp,
    input  logic                    m_axi_bvalid,
    output logic                    m_axi_bready,
    output logic [IdWidth-1:0]      m_axi_arid,
    output logic [AddressWidth-1:0] m_axi_araddr,
    output logic [7:0]              m_axi_arlen,
    output logic [2:0]              m_axi_arsize,
    output logic [1:0]              m_axi_arburst,
    output logic                    m_axi_arlock,
    output logic [3:0]              m_axi_arcache,
    output logic [2:0]              m_axi_arprot,
    output logic                    m_axi_arvalid,
    input  logic                    m_axi_arready,
    input  logic [IdWidth-1:0]      m_axi_rid,
    input  logic [DataWidth-1:0]    m_axi_rdata,
    input  logic [1:0]              m_axi_rresp,
    input  logic                    m_axi_rlast,
    input  logic                    m_axi_rvalid,
    output logic                    m_axi_rready,

    input  logic [11:0]             s_axil_awaddr,
    input  logic [2:0]              s_axil_awprot,
    input  logic                    s_axil_awvalid,
    output logic                    s_axil_awready,
    input  logic [31:0]             s_axil_wdata,
    input  logic [3:0]              s_axil_wstrb,
    input  logic                    s_axil_wvalid,
    output logic                    s_axil_wready,
    output logic [1:0]              s_axil_bresp,
    output logic                    s_axil_bvalid,
    input  logic                    s_axil_bready,
    input  logic [11:0]             s_axil_araddr,
    input  logic [2:0]              s_axil_arprot,
    input  logic                    s_axil_arvalid,
    output logic                    s_axil_arready,
    output logic [31:0]             s_axil_rdata,
    output logic [1:0]              s_axil_rresp,
    output logic                    s_axil_rvalid,
    input  logic                    s_axil_rready
);
  localparam int Lanes = synapse_pkg::DmaLanes;
  localparam logic [2:0] WholeBus = 3'($clog2(DataWidth / 8)), OneWord = 3'd2;
  localparam logic [1:0] Incrementing = 2'b01;
  // Normal memory that is not bufferable, so a write's response means that the CPU can see it.
  localparam logic [3:0] Cache = 4'b0010;
  // Unprivileged, non-secure data.
  localparam logic [2:0] Protection = 3'b010;

  if (DataWidth < 32 || DataWidth > 1024 || (DataWidth & (DataWidth - 1)) != 0 || AddressWidth < 16
      || AddressWidth > 64 || IdWidth < 1
      || BeatsInFlight < 32 || (BeatsInFlight & (BeatsInFlight - 1)) != 0)
  begin : gen_refusal
    $error("a parameter of synapse_axi is outside the range that its comment gives");
  end

  logic rst_n, array_clk, clock_enable, running, abort, start, stop, clear, drained, ends;
  logic [31:0] commands_address, command_count, limit;
  logic [63:0] base;
  logic [7:0] status, cause, bus_cause;
  logic [synapse_pkg::Counters*64-1:0] counters;
  logic mem_valid, mem_ready, mem_write, mem_run_ends, mem_answer;
  logic [31:0] mem_address;
  logic [15:0] mem_words;
  logic [Lanes*4-1:0] mem_strobes;
  logic [Lanes*32-1:0] mem_wdata, mem_rdata;
  logic [AddressWidth-3:0] address;
  logic [7:0] length;
  logic is_narrow, arvalid, awvalid, wvalid, bvalid, rvalid, interrupts;
  logic [31:0] unused_position;
  logic [7:0] unused_slot;
  logic unused_executes, unused_step, unused_inputs;

  assign unused_inputs = ^{m_axi_bid, m_axi_rid, s_axil_awprot, s_axil_arprot,
                           synapse_axi_pkg::DataWidth, synapse_axi_pkg::BeatsInFlight};
  assign {m_axi_awid, m_axi_arid, m_axi_awlock, m_axi_arlock} = '0;
  assign {m_axi_awaddr, m_axi_araddr} = {2{address, 2'b00}};
  assign {m_axi_awlen, m_axi_arlen} = {2{length}};
  assign {m_axi_awsize, m_axi_arsize} = {WholeBus, is_narrow ? OneWord : WholeBus};
  assign {m_axi_awburst, m_axi_arburst} = {2{Incrementing}};
  assign {m_axi_awcache, m_axi_arcache} = {2{Cache}};
  assign {m_axi_awprot, m_axi_arprot} = {2{Protection}};
  assign m_axi_bready = 1'b1;
  assign s_axil_wready = s_axil_awready;
  // The registers behind these see the reset only at the clock's next edge.
  assign {m_axi_arvalid, m_axi_awvalid, m_axi_wvalid, s_axil_bvalid, s_axil_rvalid, irq} =
      {arvalid, awvalid, wvalid, bvalid, rvalid, interrupts} & {6{rst_n}};

  synapse_reset_synchronizer u_reset (.clk_i, .rst_ni, .rst_no(rst_n));
  synapse_clock_gate u_clock_gate (.clk_i, .enable_i(clock_enable), .clk_o(array_clk));

  synapse_axi_registers u_registers (
      .clk_i, .rst_ni(rst_n), .awvalid_i(s_axil_awvalid), .wvalid_i(s_axil_wvalid),
      .bready_i(s_axil_bready), .awaddr_i(s_axil_awaddr), .wdata_i(s_axil_wdata),
      .wstrb_i(s_axil_wstrb), .write_ready_o(s_axil_awready), .bvalid_o(bvalid),
      .bresp_o(s_axil_bresp), .arvalid_i(s_axil_arvalid), .rready_i(s_axil_rready),
      .araddr_i(s_axil_araddr), .arready_o(s_axil_arready), .rvalid_o(rvalid),
      .rdata_o(s_axil_rdata), .rresp_o(s_axil_rresp), .irq_o(interrupts),
      .commands_address_o(commands_address), .command_count_o(command_count), .limit_o(limit),
      .base_o(base), .running_o(running), .abort_o(abort), .ends_i(ends),
      .cause_i(cause), .counters_i(counters)
  );

  synapse_axi_control #(.AddressWidth(AddressWidth)) u_control (
      .clk_i, .rst_ni(rst_n), .running_i(running), .abort_i(abort),
      .command_count_i(command_count), .base_i(base), .limit_i(limit), .ends_o(ends),
      .cause_o(cause), .clock_enable_o(clock_enable), .start_o(start), .status_i(status),
      .stop_o(stop), .clear_o(clear), .drained_i(drained), .bus_cause_i(bus_cause)
  );

  synapse_axi_manager #(
      .BusWords(DataWidth / 32), .AddressBits(AddressWidth - 2), .BeatsInFlight(BeatsInFlight)
  ) u_manager (
      .clk_i, .clear_i(clear || !rst_n), .stop_i(stop), .drained_o(drained),
      .base_i(base[AddressWidth-1:2]), .limit_i(limit), .cause_o(bus_cause),
      .mem_valid_i(mem_valid), .mem_ready_o(mem_ready), .mem_write_i(mem_write),
      .mem_address_i(mem_address), .mem_words_i(mem_words), .mem_run_ends_i(mem_run_ends),
      .mem_strobes_i(mem_strobes), .mem_wdata_i(mem_wdata), .mem_answer_o(mem_answer),
      .mem_rdata_o(mem_rdata),
      .arvalid_o(arvalid), .awvalid_o(awvalid), .arready_i(m_axi_arready),
      .awready_i(m_axi_awready), .address_o(address), .length_o(length), .is_narrow_o(is_narrow),
      .rvalid_i(m_axi_rvalid), .rlast_i(m_axi_rlast), .rready_o(m_axi_rready),
      .rdata_i(m_axi_rdata), .rresp_i(m_axi_rresp), .wvalid_o(wvalid), .wlast_o(m_axi_wlast),
      .wready_i(m_axi_wready), .wdata_o(m_axi_wdata), .wstrb_o(m_axi_wstrb),
      .bvalid_i(m_axi_bvalid), .bresp_i(m_axi_bresp)
  );

  synapse_top u_top (
      .clk_i(array_clk), .rst_ni(!stop), .start_i(start), .boot_address_i(commands_address),
      .command_count_i(command_count), .status_o(status), .position_o(unused_position),
      .executes_o(unused_executes), .step_o(unused_step), .slot_o(unused_slot),
      .counters_o(counters), .mem_valid_o(mem_valid), .mem_ready_i(mem_ready),
      .mem_write_o(mem_write), .mem_address_o(mem_address), .mem_words_o(mem_words),
      .mem_run_ends_o(mem_run_ends), .mem_wdata_o(mem_wdata), .mem_answer_i(mem_answer),
      .mem_rdata_i(mem_rdata), .mem_strobes_o(mem_strobes)
  );
endmodule
