// Each part is a module of its own. test_mlir.py says what each function computes.

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module attributes {torch.debug_module_name = "MLP"} {
  ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
  func.func @linear_layer(%arg0: tensor<4x12xf32>) -> tensor<4x7xf32> {
    %cst = arith.constant dense<0.25> : tensor<7x12xf32>
    %cst_0 = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : tensor<7xf32>
    %zero = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<12x7xf32>
    %t = linalg.transpose ins(%cst : tensor<7x12xf32>) outs(%0 : tensor<12x7xf32>) permutation = [1, 0]
    %1 = tensor.empty() : tensor<4x7xf32>
    %2 = linalg.fill ins(%zero : f32) outs(%1 : tensor<4x7xf32>) -> tensor<4x7xf32>
    %3 = linalg.matmul ins(%arg0, %t : tensor<4x12xf32>, tensor<12x7xf32>) outs(%2 : tensor<4x7xf32>) -> tensor<4x7xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %cst_0 : tensor<4x7xf32>, tensor<7xf32>) outs(%1 : tensor<4x7xf32>) {
    ^bb0(%in: f32, %b: f32, %out: f32):
      %s = arith.addf %in, %b : f32
      linalg.yield %s : f32
    } -> tensor<4x7xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<4x7xf32>) outs(%1 : tensor<4x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %c = arith.cmpf ugt, %in, %zero : f32
      %s = arith.select %c, %in, %zero : f32
      linalg.yield %s : f32
    } -> tensor<4x7xf32>
    return %5 : tensor<4x7xf32>
  }
}

// -----

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
func.func @softmax_and_argmax(%arg0: tensor<?x9xf32>) -> (tensor<?x9xf32>, tensor<?xi64>) {
  %c0 = arith.constant 0 : index
  %c0_i64 = arith.constant 0 : i64
  %ninf = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %dim = tensor.dim %arg0, %c0 : tensor<?x9xf32>
  %0 = tensor.empty(%dim) : tensor<?xi64>
  %1 = linalg.fill ins(%c0_i64 : i64) outs(%0 : tensor<?xi64>) -> tensor<?xi64>
  %2 = tensor.empty(%dim) : tensor<?xf32>
  %3 = linalg.fill ins(%ninf : f32) outs(%2 : tensor<?xf32>) -> tensor<?xf32>
  %4:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<?x9xf32>) outs(%3, %1 : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%in: f32, %out: f32, %at: i64):
    %i = linalg.index 1 : index
    %w = arith.index_cast %i : index to i64
    %m = arith.maximumf %in, %out : f32
    %g = arith.cmpf ogt, %in, %out : f32
    %s = arith.select %g, %w, %at : i64
    linalg.yield %m, %s : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  %e = tensor.expand_shape %4#0 [[0, 1]] output_shape [%dim, 1] : tensor<?xf32> into tensor<?x1xf32>
  %d64 = arith.index_cast %dim : index to i64
  %ok = arith.cmpi sge, %d64, %c0_i64 : i64
  cf.assert %ok, "negative values not allowed in new dimensions"
  %5 = tensor.empty(%dim) : tensor<?x9xf32>
  %6 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %e : tensor<?x9xf32>, tensor<?x1xf32>) outs(%5 : tensor<?x9xf32>) {
  ^bb0(%in: f32, %m: f32, %out: f32):
    %s = arith.subf %in, %m : f32
    %x = math.exp %s : f32
    linalg.yield %x : f32
  } -> tensor<?x9xf32>
  %7 = tensor.empty(%dim) : tensor<?x1xf32>
  %8 = linalg.fill ins(%zero : f32) outs(%7 : tensor<?x1xf32>) -> tensor<?x1xf32>
  %9 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "reduction"]} ins(%6 : tensor<?x9xf32>) outs(%8 : tensor<?x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %s = arith.addf %in, %out : f32
    linalg.yield %s : f32
  } -> tensor<?x1xf32>
  %10 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %9 : tensor<?x9xf32>, tensor<?x1xf32>) outs(%5 : tensor<?x9xf32>) {
  ^bb0(%in: f32, %m: f32, %out: f32):
    %s = arith.divf %in, %m : f32
    linalg.yield %s : f32
  } -> tensor<?x9xf32>
  return %10, %4#1 : tensor<?x9xf32>, tensor<?xi64>
}

// -----

func.func @embedding(%ids: tensor<2x5xi64>, %table: tensor<11x6xf32>) -> tensor<2x5x6xf32> {
  %c11 = arith.constant 11 : index
  %c0 = arith.constant 0 : i64
  %0 = tensor.empty() : tensor<2x5x6xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(a, b, c) -> (a, b)>, affine_map<(a, b, c) -> (a, b, c)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<2x5xi64>) outs(%0 : tensor<2x5x6xf32>) {
  ^bb0(%in: i64, %out: f32):
    %row = arith.index_cast %in : i64 to index
    %c = linalg.index 2 : index
    %lt = arith.cmpi slt, %row, %c11 : index
    cf.assert %lt, "index must be smaller than dim size"
    %ge = arith.cmpi sge, %in, %c0 : i64
    cf.assert %ge, "index must be larger or equal to 0"
    %v = tensor.extract %table[%row, %c] : tensor<11x6xf32>
    linalg.yield %v : f32
  } -> tensor<2x5x6xf32>
  return %1 : tensor<2x5x6xf32>
}

// -----

func.func @named_softmax(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %e = tensor.empty() : tensor<3x8xf32>
  %r = linalg.softmax dimension(1) ins(%x : tensor<3x8xf32>) outs(%e : tensor<3x8xf32>) -> tensor<3x8xf32>
  return %r : tensor<3x8xf32>
}

// -----

func.func @quantized(%a: tensor<5x6xi8>, %b: tensor<6x7xi8>, %za: i32, %zb: i32) -> (tensor<5x7xi32>, tensor<5x7xi32>) {
  %z = arith.constant dense<0> : tensor<5x7xi32>
  %r = linalg.quantized_matmul ins(%a, %b, %za, %zb : tensor<5x6xi8>, tensor<6x7xi8>, i32, i32) outs(%z : tensor<5x7xi32>) -> tensor<5x7xi32>
  %s = linalg.matmul ins(%a, %b : tensor<5x6xi8>, tensor<6x7xi8>) outs(%z : tensor<5x7xi32>) -> tensor<5x7xi32>
  return %r, %s : tensor<5x7xi32>, tensor<5x7xi32>
}

// -----

func.func @assembled(%x: tensor<4x6xi32>, %y: tensor<2x6xi32>, %k: i32) -> (tensor<6x6xi32>, tensor<3xi32>, tensor<4x6xi32>, tensor<5xindex>, tensor<3x8xi32>, tensor<i32>) {
  %c = tensor.concat dim(0) %x, %y : (tensor<4x6xi32>, tensor<2x6xi32>) -> tensor<6x6xi32>
  %one = arith.constant 1 : index
  %v = tensor.extract %c[%one, %one] : tensor<6x6xi32>
  %e = tensor.from_elements %v, %k, %v : tensor<3xi32>
  %s = tensor.splat %k : tensor<2x2xi32>
  %i = tensor.insert_slice %s into %x[1, 1] [2, 2] [2, 3] : tensor<2x2xi32> into tensor<4x6xi32>
  %g = tensor.generate {
  ^bb0(%n: index):
    %m = arith.muli %n, %n : index
    tensor.yield %m : index
  } : tensor<5xindex>
  %shape = arith.constant dense<[3, 8]> : tensor<2xi64>
  %r = tensor.reshape %i(%shape) : (tensor<4x6xi32>, tensor<2xi64>) -> tensor<3x8xi32>
  %z = arith.constant dense<0> : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%r : tensor<3x8xi32>) outs(%z : tensor<i32>) dimensions = [0, 1]
  return %c, %e, %i, %g, %r, %sum : tensor<6x6xi32>, tensor<3xi32>, tensor<4x6xi32>, tensor<5xindex>, tensor<3x8xi32>, tensor<i32>
}

// -----

func.func @tiled_product(%a: tensor<10x7xi32>, %b: tensor<7x9xi32>, %c: tensor<10x9xi32>) -> tensor<10x9xi32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  %r = scf.for %i = %c0 to %c10 step %c4 iter_args(%acc = %c) -> tensor<10x9xi32> {
    %n = affine.min affine_map<(i) -> (10 - i, 4)>(%i)
    %as = tensor.extract_slice %a[%i, 0] [%n, 7] [1, 1] : tensor<10x7xi32> to tensor<?x7xi32>
    %cs = tensor.extract_slice %acc[%i, 0] [%n, 9] [1, 1] : tensor<10x9xi32> to tensor<?x9xi32>
    %m = linalg.matmul ins(%as, %b : tensor<?x7xi32>, tensor<7x9xi32>) outs(%cs : tensor<?x9xi32>) -> tensor<?x9xi32>
    %o = tensor.insert_slice %m into %acc[%i, 0] [%n, 9] [1, 1] : tensor<?x9xi32> into tensor<10x9xi32>
    scf.yield %o : tensor<10x9xi32>
  }
  return %r : tensor<10x9xi32>
}

// -----

func.func @last_tile_is_smaller(%a: tensor<10xi32>, %c: tensor<10xi32>) -> tensor<10xi32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  %r = scf.for %i = %c0 to %c10 step %c4 iter_args(%acc = %c) -> tensor<10xi32> {
    %n = affine.min affine_map<(i) -> (10 - i, 4)>(%i)
    %as = tensor.extract_slice %a[%i] [%n] [1] : tensor<10xi32> to tensor<?xi32>
    %e = tensor.empty(%n) : tensor<?xi32>
    %m = linalg.mul ins(%as, %as : tensor<?xi32>, tensor<?xi32>) outs(%e : tensor<?xi32>) -> tensor<?xi32>
    %o = tensor.insert_slice %m into %acc[%i] [%n] [1] : tensor<?xi32> into tensor<10xi32>
    scf.yield %o : tensor<10xi32>
  }
  return %r : tensor<10xi32>
}

// -----

func.func @carried_tensors(%a: tensor<6xi32>, %b: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %a, %y = %b) -> (tensor<6xi32>, tensor<6xi32>) {
    %s = arith.addi %x, %y : tensor<6xi32>
    scf.yield %y, %s : tensor<6xi32>, tensor<6xi32>
  }
  return %r#0, %r#1 : tensor<6xi32>, tensor<6xi32>
}

// -----

func.func @chosen_tensors(%a: tensor<6xi32>, %b: tensor<6xi32>, %c: i1) -> (tensor<6xi32>, tensor<6xi32>) {
  %r = scf.if %c -> tensor<6xi32> {
    %s = arith.addi %a, %b : tensor<6xi32>
    scf.yield %s : tensor<6xi32>
  } else {
    scf.yield %a : tensor<6xi32>
  }
  %q = arith.select %c, %b, %r : tensor<6xi32>
  return %r, %q : tensor<6xi32>, tensor<6xi32>
}

// -----

func.func @updated_where_negative(%a: tensor<6xi32>) -> tensor<6xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %z = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c6 step %c1 iter_args(%x = %a) -> tensor<6xi32> {
    %v = tensor.extract %x[%i] : tensor<6xi32>
    %n = arith.cmpi slt, %v, %z : i32
    %y = scf.if %n -> tensor<6xi32> {
      %w = tensor.insert %z into %x[%i] : tensor<6xi32>
      scf.yield %w : tensor<6xi32>
    } else {
      scf.yield %x : tensor<6xi32>
    }
    scf.yield %y : tensor<6xi32>
  }
  return %r : tensor<6xi32>
}

// -----

func.func @rows_in_parallel(%a: tensor<8x4xf32>, %o: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %r = scf.forall (%t) in (4) shared_outs(%s = %o) -> tensor<8x4xf32> {
    %i = affine.apply affine_map<(t) -> (2 * t)>(%t)
    %x = tensor.extract_slice %a[%i, 0] [2, 4] [1, 1] : tensor<8x4xf32> to tensor<2x4xf32>
    %y = arith.mulf %x, %x : tensor<2x4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %s[%i, 0] [2, 4] [1, 1] : tensor<2x4xf32> into tensor<8x4xf32>
    }
  }
  return %r : tensor<8x4xf32>
}

// -----

func.func @rounded(%x: tensor<8xf32>) -> tensor<8xi32> {
  %s = tosa.cast %x : (tensor<8xf32>) -> tensor<8xi32>
  return %s : tensor<8xi32>
}

// -----

func.func @partly_bufferised(%a: tensor<8xf32>) -> tensor<8xf32> {
  %x = bufferization.to_memref %a : memref<8xf32>
  %y = memref.alloc() {alignment = 64 : i64} : memref<8xf32>
  linalg.add ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
  %t = bufferization.to_tensor %y : memref<8xf32>
  return %t : tensor<8xf32>
}

// -----

func.func @slices_at_an_offset(%a: tensor<16xf32>, %at: tensor<i32>, %u: tensor<4xf32>) -> (tensor<4xf32>, tensor<16xf32>) {
  %v = tensor.extract %at[] : tensor<i32>
  %i = arith.index_cast %v : i32 to index
  %s = tensor.extract_slice %a[%i] [4] [2] : tensor<16xf32> to tensor<4xf32>
  %o = tensor.insert_slice %u into %a[%i] [4] [1] : tensor<4xf32> into tensor<16xf32>
  return %s, %o : tensor<4xf32>, tensor<16xf32>
}

// -----

func.func @dynamic_broadcast(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %s = tosa.add %x, %y : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %s : tensor<?x4xf32>
}

// -----

func.func @dynamic_reshape(%x: tensor<?x6xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %x, %c0 : tensor<?x6xf32>
  %m = arith.muli %n, %c2 : index
  %s = tensor.from_elements %m, %c3 : tensor<2xindex>
  %r = tensor.reshape %x(%s) : (tensor<?x6xf32>, tensor<2xindex>) -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// -----

func.func @open_slice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 9223372036854775807 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %g = arith.cmpi sgt, %end, %n : index
  %e = arith.select %g, %n, %end : index
  %len = arith.subi %e, %c1 : index
  %r = tensor.extract_slice %x[1] [%len] [1] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

func.func @chosen_then_changed(%a: tensor<4xi32>, %b: tensor<4xi32>, %c: i1, %k: i32) -> (tensor<4xi32>, tensor<4xi32>) {
  %z = arith.constant 0 : index
  %s = arith.addi %a, %b : tensor<4xi32>
  %r = scf.if %c -> tensor<4xi32> { scf.yield %s : tensor<4xi32> } else { scf.yield %b : tensor<4xi32> }
  %w = tensor.insert %k into %r[%z] : tensor<4xi32>
  return %w, %s : tensor<4xi32>, tensor<4xi32>
}
