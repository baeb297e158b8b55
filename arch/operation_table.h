// The table of operations. A row gives a name in `Opcode`, then the fields of its `Operation` in
// their order; arch/operation.h explains them. docs/layout.md has the steps for a new row.
//
// A row's position is its opcode, which images store: append only.
//
// A file that reads the table defines `SYNAPSE_OPERATION` first, so there is no include guard.
#ifndef SYNAPSE_OPERATION
#define SYNAPSE_OPERATION(...)
#endif

// clang-format off
SYNAPSE_OPERATION(Nop, .name = "nop", .units = {}, .takes = {}, .gives = Any, .latency = 1,
  .energy = {}, .meaning = "the empty word")
SYNAPSE_OPERATION(Mov, .name = "mov", .units = {}, .takes = {Any}, .gives = Any, .latency = 1,
  .energy = {}, .meaning = "a")

SYNAPSE_OPERATION(Add, .name = "add", .units = {Add}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"add", Either, kWraps},
  .neura = {.ir = "add"}, .meaning = "a + b, wrapping")
SYNAPSE_OPERATION(Sub, .name = "sub", .units = {Add}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"sub", Either, kWraps}, .neura = {.ir = "sub"},
  .meaning = "a - b, wrapping")
SYNAPSE_OPERATION(Mul, .name = "mul", .units = {Mul}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_multiply"}, .commutes = true, .kernel = {"mul", Either, kWraps},
  .neura = {.ir = "mul"}, .meaning = "a * b, wrapping")
SYNAPSE_OPERATION(Mac, .name = "mac", .units = {Mul, Add}, .takes = {I32, I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_multiply", "int_add"},
  .neura = {.mnemonic = "MUL_ADD", .first_operand = 1}, .meaning = "a + b * c, wrapping",
  .products = 1, .computes = "add(a, mul(b, c))")

SYNAPSE_OPERATION(Min, .name = "min", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"min", Sign},
  .meaning = "the lesser, signed")
SYNAPSE_OPERATION(Max, .name = "max", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"max", Sign},
  .meaning = "the greater, signed")
SYNAPSE_OPERATION(Umin, .name = "umin", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"umin"},
  .meaning = "the lesser, unsigned")
SYNAPSE_OPERATION(Umax, .name = "umax", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"umax"},
  .meaning = "the greater, unsigned")

SYNAPSE_OPERATION(And, .name = "and", .units = {Logic}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"and"},
  .meaning = "a AND b, bit by bit")
SYNAPSE_OPERATION(Or, .name = "or", .units = {Logic}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"or"},
  .meaning = "a OR b, bit by bit")
SYNAPSE_OPERATION(Xor, .name = "xor", .units = {Logic}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .commutes = true, .kernel = {"xor"},
  .meaning = "a XOR b, bit by bit")
SYNAPSE_OPERATION(Shl, .name = "shl", .units = {Shift}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"shl", Sign, kWraps},
  .meaning = "a shifted left by b modulo 32")
SYNAPSE_OPERATION(Lshr, .name = "lshr", .units = {Shift}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"lshr", Zero, kWraps},
  .neura = {.mnemonic = "LRS"}, .meaning = "a shifted right by b modulo 32, filling with zeros")
SYNAPSE_OPERATION(Ashr, .name = "ashr", .units = {Shift}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"ashr", Sign},
  .meaning = "a shifted right by b modulo 32, keeping its sign")

SYNAPSE_OPERATION(Eq, .name = "eq", .units = {Cmp}, .takes = {I32, I32}, .gives = I32, .latency = 1,
  .energy = {"int_add"}, .commutes = true, .kernel = {"eq"}, .neura = {.mnemonic = "ICMP_EQ"},
  .meaning = "a = b")
SYNAPSE_OPERATION(Ne, .name = "ne", .units = {Cmp}, .takes = {I32, I32}, .gives = I32, .latency = 1,
  .energy = {"int_add"}, .commutes = true, .kernel = {"ne"}, .neura = {.mnemonic = "ICMP_NE"},
  .meaning = "a != b")
SYNAPSE_OPERATION(Lt, .name = "lt", .units = {Cmp}, .takes = {I32, I32}, .gives = I32, .latency = 1,
  .energy = {"int_add"}, .kernel = {"lt", Sign}, .neura = {.mnemonic = "ICMP_SLT"},
  .meaning = "a < b, signed")
SYNAPSE_OPERATION(Le, .name = "le", .units = {Cmp}, .takes = {I32, I32}, .gives = I32, .latency = 1,
  .energy = {"int_add"}, .kernel = {"le", Sign}, .neura = {.mnemonic = "ICMP_SLE"},
  .meaning = "a <= b, signed")
SYNAPSE_OPERATION(Ult, .name = "ult", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"ult"}, .neura = {.mnemonic = "ICMP_ULT"},
  .meaning = "a < b, unsigned")
SYNAPSE_OPERATION(Ule, .name = "ule", .units = {Cmp}, .takes = {I32, I32}, .gives = I32,
  .latency = 1, .energy = {"int_add"}, .kernel = {"ule"}, .neura = {.mnemonic = "ICMP_ULE"},
  .meaning = "a <= b, unsigned")

SYNAPSE_OPERATION(Select, .name = "select", .units = {Sel}, .takes = {Any, Any, I32}, .gives = Any,
  .latency = 1, .energy = {"int_add"}, .neura = {.mnemonic = "SEL", .first_operand = 2},
  .meaning = "a if c is not 0, or else b; true when c and the chosen word are")
SYNAPSE_OPERATION(Grant, .name = "grant", .units = {Grant}, .takes = {Any, I32}, .gives = Any,
  .latency = 1, .energy = {"int_add"}, .neura = {.mnemonic = "GRANT_PREDICATE"},
  .meaning = "a; true when a and b are, and b is not 0")
SYNAPSE_OPERATION(Phi, .name = "phi", .units = {Phi}, .takes = {Any, Any}, .gives = Any,
  .latency = 1, .energy = {"int_add"}, .meaning = "the word a if it is true, or else the word b")

SYNAPSE_OPERATION(Div, .name = "div", .units = {Div}, .takes = {I32, I32}, .gives = I32,
  .latency = 4, .energy = {"divide"}, .kernel = {"div", Sign, kWraps},
  .meaning = "a / b, signed, toward zero; a / 0 is -1, and INT_MIN / -1 is INT_MIN")
SYNAPSE_OPERATION(Rem, .name = "rem", .units = {Div}, .takes = {I32, I32}, .gives = I32,
  .latency = 4, .energy = {"divide"}, .kernel = {"rem", Sign},
  .meaning = "the remainder of `div`, which is a where b is 0")
SYNAPSE_OPERATION(Udiv, .name = "udiv", .units = {Div}, .takes = {I32, I32}, .gives = I32,
  .latency = 4, .energy = {"divide"}, .kernel = {"udiv", Zero, kWraps},
  .meaning = "a / b, unsigned; a / 0 is all ones")
SYNAPSE_OPERATION(Urem, .name = "urem", .units = {Div}, .takes = {I32, I32}, .gives = I32,
  .latency = 4, .energy = {"divide"}, .kernel = {"urem", Zero, kWraps},
  .meaning = "the remainder of `udiv`, which is a where b is 0")

SYNAPSE_OPERATION(Fadd, .name = "fadd", .units = {Fadd}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .commutes = true, .kernel = {"add"},
  .neura = {.ir = "add"}, .meaning = "a + b")
SYNAPSE_OPERATION(Fsub, .name = "fsub", .units = {Fadd}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .kernel = {"sub"}, .neura = {.ir = "sub"},
  .meaning = "a - b")
SYNAPSE_OPERATION(Fmul, .name = "fmul", .units = {Fmul}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_multiply"}, .commutes = true, .kernel = {"mul"},
  .neura = {.ir = "mul"}, .meaning = "a * b")
SYNAPSE_OPERATION(Fmac, .name = "fmac", .units = {Fmul, Fadd}, .takes = {F32, F32, F32},
  .gives = F32, .latency = 1, .energy = {"float_multiply", "float_add"},
  .neura = {.mnemonic = "FMUL_FADD", .first_operand = 1},
  .meaning = "a + b * c, rounded after each of the two", .products = 1,
  .computes = "fadd(a, fmul(b, c))")
SYNAPSE_OPERATION(Fdiv, .name = "fdiv", .units = {Fdiv}, .takes = {F32, F32}, .gives = F32,
  .latency = 4, .energy = {"divide"}, .kernel = {"div"}, .meaning = "a / b")

SYNAPSE_OPERATION(Fmin, .name = "fmin", .units = {Cmp}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .commutes = true, .kernel = {"min"},
  .meaning = "the lesser, with -0 below +0; NaN if either is")
SYNAPSE_OPERATION(Fmax, .name = "fmax", .units = {Cmp}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .commutes = true, .kernel = {"max"},
  .meaning = "the greater, with -0 below +0; NaN if either is")
SYNAPSE_OPERATION(Fminnum, .name = "fminnum", .units = {Cmp}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .commutes = true, .kernel = {"minnum"},
  .meaning = "as `fmin`, but NaN only if both are")
SYNAPSE_OPERATION(Fmaxnum, .name = "fmaxnum", .units = {Cmp}, .takes = {F32, F32}, .gives = F32,
  .latency = 1, .energy = {"float_add"}, .commutes = true, .kernel = {"maxnum"},
  .meaning = "as `fmax`, but NaN only if both are")
SYNAPSE_OPERATION(Feq, .name = "feq", .units = {Cmp}, .takes = {F32, F32}, .gives = I32,
  .latency = 1, .energy = {"float_add"}, .kernel = {"eq"}, .neura = {.mnemonic = "FCMP_OEQ"},
  .meaning = "a = b; 0 with a NaN")
SYNAPSE_OPERATION(Fne, .name = "fne", .units = {Cmp}, .takes = {F32, F32}, .gives = I32,
  .latency = 1, .energy = {"float_add"}, .kernel = {"ne"}, .neura = {.mnemonic = "FCMP_UNE"},
  .meaning = "a != b; 1 with a NaN")
SYNAPSE_OPERATION(Flt, .name = "flt", .units = {Cmp}, .takes = {F32, F32}, .gives = I32,
  .latency = 1, .energy = {"float_add"}, .kernel = {"lt"}, .neura = {.mnemonic = "FCMP_OLT"},
  .meaning = "a < b; 0 with a NaN")
SYNAPSE_OPERATION(Fle, .name = "fle", .units = {Cmp}, .takes = {F32, F32}, .gives = I32,
  .latency = 1, .energy = {"float_add"}, .kernel = {"le"}, .neura = {.mnemonic = "FCMP_OLE"},
  .meaning = "a <= b; 0 with a NaN")
SYNAPSE_OPERATION(Funordered, .name = "funordered", .units = {Cmp}, .takes = {F32, F32},
  .gives = I32, .latency = 1, .energy = {"float_add"}, .kernel = {"unordered"},
  .neura = {.mnemonic = "FCMP_UNO"}, .meaning = "1 with a NaN, or else 0")

SYNAPSE_OPERATION(IntToFloat, .name = "int_to_float", .units = {TypeConv}, .takes = {I32},
  .gives = F32, .latency = 1, .energy = {"float_add"}, .neura = {.mnemonic = "CAST_INT_TO_FLOAT"},
  .meaning = "the signed a, rounded")
SYNAPSE_OPERATION(UintToFloat, .name = "uint_to_float", .units = {TypeConv}, .takes = {I32},
  .gives = F32, .latency = 1, .energy = {"float_add"}, .neura = {.mnemonic = "CAST_UINT_TO_FLOAT"},
  .meaning = "the unsigned a, rounded")
SYNAPSE_OPERATION(FloatToInt, .name = "float_to_int", .units = {TypeConv}, .takes = {F32},
  .gives = I32, .latency = 1, .energy = {"float_add"}, .neura = {.mnemonic = "CAST_FLOAT_TO_INT"},
  .meaning = "a toward zero, saturating as signed; NaN gives 0")
SYNAPSE_OPERATION(FloatToUint, .name = "float_to_uint", .units = {TypeConv}, .takes = {F32},
  .gives = I32, .latency = 1, .energy = {"float_add"}, .neura = {.mnemonic = "CAST_FLOAT_TO_UINT"},
  .meaning = "a toward zero, saturating as unsigned; NaN gives 0")

SYNAPSE_OPERATION(Dot4, .name = "dot4", .units = {DotI8, Mul, Add}, .takes = {I32, I32, I32},
  .gives = I32, .latency = 1, .energy = {"int8_dot", "int_add"},
  .meaning = "a + the four products of the signed bytes of b and c, wrapping", .products = 4)
SYNAPSE_OPERATION(Dot4u, .name = "dot4u", .units = {DotI8, Mul, Add}, .takes = {I32, I32, I32},
  .gives = I32, .latency = 1, .energy = {"int8_dot", "int_add"},
  .meaning = "as `dot4`, with unsigned bytes", .products = 4)
SYNAPSE_OPERATION(Dot4su, .name = "dot4su", .units = {DotI8, Mul, Add}, .takes = {I32, I32, I32},
  .gives = I32, .latency = 1, .energy = {"int8_dot", "int_add"},
  .meaning = "as `dot4`, with unsigned bytes in c", .products = 4)
SYNAPSE_OPERATION(Dot4us, .name = "dot4us", .units = {DotI8, Mul, Add}, .takes = {I32, I32, I32},
  .gives = I32, .latency = 1, .energy = {"int8_dot", "int_add"},
  .meaning = "as `dot4`, with unsigned bytes in b", .products = 4)
SYNAPSE_OPERATION(Dot2bf, .name = "dot2bf", .units = {DotBf16, Fmul, Fadd},
  .takes = {F32, I32, I32}, .gives = F32, .latency = 1,
  .energy = {"bf16_multiply", "bf16_multiply", "float_add", "float_add"},
  .meaning = "`fmac` of a and the high bf16 of b and c, then `fmac` of that and the low ones",
  .products = 2)

SYNAPSE_OPERATION(Scale, .name = "scale", .units = {Scale}, .takes = {I32, I32, I32}, .gives = I32,
  .latency = 1, .energy = {"wide_multiply", "int_add", "int_add"}, .kernel = {"scale"},
  .meaning = "the signed a * b, rounded and shifted right as c says")
SYNAPSE_OPERATION(SaturateI8, .name = "saturate_i8", .units = {Saturate}, .takes = {I32},
  .gives = I32, .latency = 1, .energy = {"int_add"}, .meaning = "the nearest of -128 to 127",
  .computes = "min(max(a, -128), 127)")
SYNAPSE_OPERATION(SaturateU8, .name = "saturate_u8", .units = {Saturate}, .takes = {I32},
  .gives = I32, .latency = 1, .energy = {"int_add"}, .meaning = "the nearest of 0 to 255",
  .computes = "min(max(a, 0), 255)")
SYNAPSE_OPERATION(FaddFadd, .name = "fadd_fadd", .units = {FaddFadd}, .takes = {F32, F32, F32},
  .gives = F32, .latency = 1, .energy = {"float_add", "float_add"},
  .meaning = "a + b + c, rounded after each of the two", .computes = "fadd(fadd(a, b), c)")
// clang-format on

#undef SYNAPSE_OPERATION
