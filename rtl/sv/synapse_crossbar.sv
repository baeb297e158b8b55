// Gives each of a tile's sinks the word that its source code names. The unit's operands are the
// early sinks: they read `result` as empty, so that no path loops through the unit. The last
// `Addends` of them serve an operation of some steps ago, and so have an immediate of their own.
module synapse_crossbar #(
    parameter int Early = 1,
    parameter int Addends = 0,
    parameter int Late = 1,
    parameter int Delayed = 1,
    parameter bit HasLoads = 1'b1
) (
    input  logic [31:0]                                             immediate_i,
    input  logic [31:0]                                             addend_immediate_i,
    input  synapse_pkg::word_t                                      result_i, quotient_i,
    // Known long before the word, so that emptying it adds nothing to the unit's path.
    input  logic                                                    is_result_i,
    input  synapse_pkg::word_t                                      stationary_i, shadow_i,
    input  logic                                                    swap_i,
    input  synapse_pkg::source_t                                    tapped_i,
    input  logic [synapse_pkg::LoadPorts*synapse_pkg::WordBits-1:0] loaded_i,
    input  logic [synapse_pkg::Ports*synapse_pkg::WordBits-1:0]     inputs_i,
    input  logic [synapse_pkg::Files*synapse_pkg::WordBits-1:0]     files_i,
    input  logic [Delayed*synapse_pkg::WordBits-1:0]                delayed_i,
    input  logic [Early*synapse_pkg::SourceBits-1:0]                early_codes_i,
    output logic [Early*synapse_pkg::WordBits-1:0]                  early_o,
    input  logic [Late*synapse_pkg::SourceBits-1:0]                 late_codes_i,
    output logic [Late*synapse_pkg::WordBits-1:0]                   late_o
);
  localparam int W = synapse_pkg::WordBits;
  localparam int S = synapse_pkg::SourceBits;
  localparam int FirstLoad = 32'(synapse_pkg::SourceLoad0);
  localparam int FirstInput = 32'(synapse_pkg::SourceInput);
  localparam int FirstFile = FirstInput + synapse_pkg::Ports;
  localparam int FirstDelayed = FirstFile + synapse_pkg::Files;

  // By code. `tap` and `result` are made from these words, and are empty among them.
  logic [W-1:0] words[1 << S];
  logic [W-1:0] tap;

  assign words[synapse_pkg::SourceNone] = '0;
  assign words[synapse_pkg::SourceZero] = {1'b1, 32'd0};
  assign words[synapse_pkg::SourceImmediate] = {1'b1, immediate_i};
  assign words[synapse_pkg::SourceResult] = '0;
  assign words[synapse_pkg::SourceQuotient] = quotient_i;
  assign words[synapse_pkg::SourceStationary] = swap_i ? shadow_i : stationary_i;
  assign words[synapse_pkg::SourceTap] = '0;

  for (genvar code = FirstLoad; code < 1 << S; code++) begin : gen_source
    if (code < FirstInput) begin : gen_load
      assign words[code] = HasLoads ? loaded_i[(code-FirstLoad)*W+:W] : '0;
    end else if (code < FirstFile) begin : gen_input
      assign words[code] = inputs_i[(code-FirstInput)*W+:W];
    end else if (code < FirstDelayed) begin : gen_file
      assign words[code] = files_i[(code-FirstFile)*W+:W];
    end else if (code < synapse_pkg::Sources) begin : gen_delayed
      assign words[code] = delayed_i[(code-FirstDelayed)*W+:W];
    end else begin : gen_reserved
      assign words[code] = '0;
    end
  end

  if (FirstDelayed == synapse_pkg::Sources) begin : gen_no_delayed
    logic unused_delayed;
    assign unused_delayed = ^delayed_i;
  end

  assign tap = swap_i ? shadow_i : words[tapped_i];

  for (genvar sink = 0; sink < Early; sink++) begin : gen_early
    logic [S-1:0] code;
    assign code = early_codes_i[sink*S+:S];
    assign early_o[sink*W+:W] = (code == synapse_pkg::SourceTap ? tap : '0)
        | (sink >= Early - Addends && code == synapse_pkg::SourceImmediate
           ? {1'b1, addend_immediate_i} : words[code]);
  end

  for (genvar sink = 0; sink < Late; sink++) begin : gen_late
    logic [S-1:0] code;
    assign code = late_codes_i[sink*S+:S];
    assign late_o[sink*W+:W] = code == synapse_pkg::SourceResult && is_result_i ? result_i
        : (code == synapse_pkg::SourceTap ? tap : '0) | words[code];
  end
endmodule
