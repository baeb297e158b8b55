// Each public function must give the same result as a kernel and through MLIR's own lowering.

func.func @fibonacci_swaps_its_carried_values(%out: memref<12xi32>) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = affine.for %i = 0 to 12 iter_args(%a = %zero, %b = %one) -> (i32, i32) {
    %sum = arith.addi %a, %b : i32
    affine.store %a, %out[%i] : memref<12xi32>
    affine.yield %b, %sum : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

func.func @reverse_in_place(%x: memref<9xi32>) {
  affine.for %i = 0 to 4 {
    %a = affine.load %x[%i] : memref<9xi32>
    %b = affine.load %x[8 - %i] : memref<9xi32>
    affine.store %b, %x[%i] : memref<9xi32>
    affine.store %a, %x[8 - %i] : memref<9xi32>
  }
  return
}

func.func @hoisted_load_is_overwritten_in_the_loop(%x: memref<4x5xi32>) {
  affine.for %i = 0 to 4 {
    %pivot = affine.load %x[%i, 1] : memref<4x5xi32>
    affine.for %j = 0 to 5 {
      %v = affine.load %x[%i, %j] : memref<4x5xi32>
      %d = arith.subi %v, %pivot : i32
      affine.store %d, %x[%i, %j] : memref<4x5xi32>
    }
  }
  return
}

func.func @sum_is_stored_into_its_own_input(%x: memref<6xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 6 {
    %r = affine.for %j = 0 to 6 iter_args(%s = %zero) -> i32 {
      %v = affine.load %x[%j] : memref<6xi32>
      %t = arith.addi %s, %v : i32
      affine.yield %t : i32
    }
    affine.store %r, %x[%i] : memref<6xi32>
  }
  return
}

func.func @condition_is_overwritten_in_its_branch(%x: memref<16xi32>, %y: memref<16xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 16 {
    %v = affine.load %x[%i] : memref<16xi32>
    %w = affine.load %y[%i] : memref<16xi32>
    %negative = arith.cmpi slt, %v, %zero : i32
    scf.if %negative {
      affine.store %one, %x[%i] : memref<16xi32>
      %again = affine.load %x[%i] : memref<16xi32>
      affine.store %again, %y[%i] : memref<16xi32>
    } else {
      %less = arith.cmpi slt, %v, %w : i32
      scf.if %less {
        affine.store %v, %y[%i] : memref<16xi32>
      } else {
        affine.store %zero, %y[%i] : memref<16xi32>
        affine.store %w, %x[%i] : memref<16xi32>
      }
    }
  }
  return
}

func.func @compaction(%x: memref<16xi32>, %y: memref<16xi32>) -> index {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %count = scf.for %i = %c0 to %c16 step %c1 iter_args(%n = %c0) -> index {
    %v = memref.load %x[%i] : memref<16xi32>
    %keep = arith.cmpi sgt, %v, %zero : i32
    %next = scf.if %keep -> index {
      memref.store %v, %y[%n] : memref<16xi32>
      %more = arith.addi %n, %c1 : index
      scf.yield %more : index
    } else {
      scf.yield %n : index
    }
    scf.yield %next : index
  }
  return %count : index
}

func.func @tiled_with_padding(%x: memref<11xi32>, %y: memref<11xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %t = 0 to 11 step 4 {
    affine.for %i = max affine_map<(t) -> (t, 1)>(%t) to min affine_map<(t) -> (t + 4, 11)>(%t) {
      %next = affine.if affine_set<(i) : (9 - i >= 0)>(%i) -> i32 {
        %v = affine.load %x[%i + 1] : memref<11xi32>
        affine.yield %v : i32
      } else {
        affine.yield %zero : i32
      }
      %wrapped = affine.load %x[(%i - 5) mod 11] : memref<11xi32>
      %half = affine.apply affine_map<(i) -> ((i - 4) floordiv 3 + i ceildiv 2)>(%i)
      %h = arith.index_cast %half : index to i32
      %a = arith.addi %next, %wrapped : i32
      %b = arith.addi %a, %h : i32
      affine.if affine_set<(i) : (i mod 3 == 0)>(%i) {
        affine.store %b, %y[%i] : memref<11xi32>
      } else {
        affine.store %a, %y[%i] : memref<11xi32>
      }
    }
  }
  return
}

func.func @counter_arithmetic_wraps(%y: memref<8xi32>) {
  %factor = arith.constant 1640531527 : i32
  %three = arith.constant 3 : i32
  affine.parallel (%i) = (0) to (8) {
    %n = arith.index_cast %i : index to i32
    %hash = arith.muli %n, %factor : i32
    %part = arith.divsi %hash, %three : i32
    affine.store %part, %y[%i] : memref<8xi32>
  }
  return
}

memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @state : memref<2xi32> = dense<[7, 9]>

func.func @views_and_globals(%x: memref<4x6xi32>) -> (memref<6xi32>, memref<4x6xi32>, i32) {
  %table = memref.get_global @table : memref<2x3xi32>
  %state = memref.get_global @state : memref<2xi32>
  %window = memref.subview %x[1, 0] [2, 3] [2, 2]
      : memref<4x6xi32> to memref<2x3xi32, strided<[12, 2], offset: 6>>
  %saved = memref.alloc() : memref<2x3xi32>
  memref.copy %window, %saved : memref<2x3xi32, strided<[12, 2], offset: 6>> to memref<2x3xi32>
  memref.copy %table, %window : memref<2x3xi32> to memref<2x3xi32, strided<[12, 2], offset: 6>>
  %flat = memref.collapse_shape %saved [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %line = memref.collapse_shape %x [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  %cube = memref.expand_shape %x [[0], [1, 2]] output_shape [4, 2, 3]
      : memref<4x6xi32> into memref<4x2x3xi32>
  %diagonal = memref.reinterpret_cast %x to offset: [1], sizes: [3], strides: [7]
      : memref<4x6xi32> to memref<3xi32, strided<[7], offset: 1>>
  affine.for %i = 0 to 3 {
    %a = affine.load %line[5 * %i + 2] : memref<24xi32>
    %b = affine.load %cube[%i, 1, %i] : memref<4x2x3xi32>
    %c = affine.load %state[1] : memref<2xi32>
    %ab = arith.addi %a, %b : i32
    %abc = arith.addi %ab, %c : i32
    affine.store %abc, %diagonal[%i] : memref<3xi32, strided<[7], offset: 1>>
    affine.store %abc, %state[1] : memref<2xi32>
  }
  %last = affine.load %state[1] : memref<2xi32>
  return %flat, %x, %last : memref<6xi32>, memref<4x6xi32>, i32
}

func.func private @scale(%x: memref<?xf32>, %by: f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %cell = memref.alloca() : memref<f32>
    %v = affine.load %x[%i] : memref<?xf32>
    affine.store %v, %cell[] : memref<f32>
    %w = affine.load %cell[] : memref<f32>
    %p = arith.mulf %w, %by fastmath<fast> : f32
    %q = arith.addf %p, %v fastmath<fast> : f32
    affine.store %q, %x[%i] : memref<?xf32>
  }
  return
}

func.func @calls(%x: memref<7xf32>, %by: f32) {
  %any = memref.cast %x : memref<7xf32> to memref<?xf32>
  call @scale(%any, %by) : (memref<?xf32>, f32) -> ()
  call @scale(%any, %by) : (memref<?xf32>, f32) -> ()
  return
}

func.func @tasks_in_both_spellings(%x: memref<5xi32>, %k: i32) -> (memref<5xi32>, i32) {
  %t = memref.alloc() : memref<5xi32>
  %read, %done = taskflow.task @first dependency_read_in(%x : memref<5xi32>)
      dependency_write_in(%t : memref<5xi32>) value_inputs(%k : i32)
      [original_read_memrefs(%x : memref<5xi32>), original_write_memrefs(%t : memref<5xi32>)]
      : (memref<5xi32>, memref<5xi32>, i32) -> (memref<5xi32>, memref<5xi32>) {
  ^bb0(%in: memref<5xi32>, %out: memref<5xi32>, %by: i32):
    affine.for %i = 0 to 5 {
      %v = affine.load %in[%i] : memref<5xi32>
      %p = arith.muli %v, %by : i32
      affine.store %p, %out[%i] : memref<5xi32>
    }
    taskflow.yield reads(%in : memref<5xi32>) writes(%out : memref<5xi32>)
  }
  %value = taskflow.task @second will_reads(%done : memref<5xi32>) : (memref<5xi32>) -> i32 {
  ^bb0(%in: memref<5xi32>):
    %v = affine.load %in[3] : memref<5xi32>
    taskflow.yield values(%v : i32)
  }
  return %done, %value : memref<5xi32>, i32
}

func.func @tensors_leave_their_arguments_alone(%a: tensor<3x4xi32>, %c: tensor<5x2xi32>)
    -> (tensor<5x2xi32>, tensor<3x4xi32>) {
  %zero = arith.constant 0 : i32
  %b = arith.constant dense_resource<weights> : tensor<4x2xi32>
  %padded = tensor.pad %a low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<3x4xi32> to tensor<5x4xi32>
  %product = linalg.matmul ins(%padded, %b : tensor<5x4xi32>, tensor<4x2xi32>)
      outs(%c : tensor<5x2xi32>) -> tensor<5x2xi32>
  %three = arith.constant dense<3> : tensor<3x4xi32>
  %more = arith.addi %a, %three : tensor<3x4xi32>
  return %product, %more : tensor<5x2xi32>, tensor<3x4xi32>
}

func.func @tosa(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %sum = tosa.add %a, %b : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %sum : tensor<2x3xf32>
}

func.func @functions_of_doubles(%x: memref<8xf64>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf64>
    %e = math.exp %v : f64
    %r = math.rsqrt %e : f64
    %t = math.tanh %r : f64
    %f = math.fma %t, %e, %v : f64
    affine.store %f, %x[%i] : memref<8xf64>
  }
  return
}

func.func @nothing_runs(%x: memref<4xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 3 to 3 {
    affine.store %zero, %x[%i + 100] : memref<4xi32>
  }
  return
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000100000002000000030000000400000005000000060000000700000008000000"
    }
  }
#-}
