// Each part is a module of its own. test_mlir.py says what each function computes.

module attributes {
  dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<!llvm.ptr<270>, dense<32> : vector<4xi32>>>,
  llvm.target_triple = "x86_64-unknown-linux-gnu", "polygeist.target-cpu" = "x86-64"} {
  func.func @c_gemm(%ni: i32, %nj: i32, %nk: i32, %alpha: f32, %beta: f32, %C: memref<?x8xf32>, %A: memref<?x8xf32>, %B: memref<?x8xf32>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %nj : i32 to index
    %1 = arith.index_cast %nk : i32 to index
    %2 = arith.index_cast %ni : i32 to index
    affine.for %i = 0 to %2 {
      affine.for %j = 0 to %0 {
        %3 = affine.load %C[%i, %j] : memref<?x8xf32>
        %4 = arith.mulf %3, %beta : f32
        affine.store %4, %C[%i, %j] : memref<?x8xf32>
      }
      affine.for %k = 0 to %1 {
        affine.for %j = 0 to %0 {
          %3 = affine.load %A[%i, %k] : memref<?x8xf32>
          %4 = arith.mulf %alpha, %3 : f32
          %5 = affine.load %B[%k, %j] : memref<?x8xf32>
          %6 = arith.mulf %4, %5 : f32
          %7 = affine.load %C[%i, %j] : memref<?x8xf32>
          %8 = arith.addf %7, %6 : f32
          affine.store %8, %C[%i, %j] : memref<?x8xf32>
        }
      }
    }
    return
  }
}

// -----

func.func @symbolic_strides(%lda: index, %off: index, %A: memref<64xi32>, %y: memref<64xi32>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 4 {
      %a = affine.load %A[%j + %i * symbol(%lda)] : memref<64xi32>
      affine.store %a, %y[(%i * 4 + %j) floordiv symbol(%off) + symbol(%off)] : memref<64xi32>
    }
  }
  return
}

// -----

func.func @csr(%ptr: memref<9xi32>, %col: memref<20xi32>, %val: memref<20xf32>, %x: memref<8xf32>, %y: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 8 {
    %lo = affine.load %ptr[%i] : memref<9xi32>
    %hi = affine.load %ptr[%i + 1] : memref<9xi32>
    %l = arith.index_cast %lo : i32 to index
    %h = arith.index_cast %hi : i32 to index
    %s = scf.for %k = %l to %h step %c1 iter_args(%acc = %zero) -> f32 {
      %c = memref.load %col[%k] : memref<20xi32>
      %j = arith.index_cast %c : i32 to index
      %v = memref.load %val[%k] : memref<20xf32>
      %w = memref.load %x[%j] : memref<8xf32>
      %p = arith.mulf %v, %w : f32
      %t = arith.addf %acc, %p : f32
      scf.yield %t : f32
    }
    affine.store %s, %y[%i] : memref<8xf32>
  }
  return
}

// -----

func.func @while_below(%x: memref<16xi32>) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %n = arith.constant 16 : i32
  %r:2 = scf.while (%i = %c0, %s = %c0) : (i32, i32) -> (i32, i32) {
    %c = arith.cmpi slt, %i, %n : i32
    scf.condition(%c) %i, %s : i32, i32
  } do {
  ^bb0(%i: i32, %s: i32):
    %k = arith.index_cast %i : i32 to index
    %v = memref.load %x[%k] : memref<16xi32>
    %t = arith.addi %s, %v : i32
    %j = arith.addi %i, %c1 : i32
    scf.yield %j, %t : i32, i32
  }
  %o = arith.addi %r#0, %r#1 : i32
  return %o : i32
}

// -----

func.func @while_up_to(%x: memref<16xi32>) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%i = %one, %s = %one) : (i32, i32) -> (i32, i32) {
    %last = arith.constant 13 : i32
    %more = arith.cmpi sge, %last, %i : i32
    scf.condition(%more) %s, %i : i32, i32
  } do {
  ^bb0(%s: i32, %i: i32):
    %three = arith.constant 3 : i32
    %k = arith.index_cast %i : i32 to index
    %v = memref.load %x[%k] : memref<16xi32>
    %t = arith.addi %s, %v : i32
    %j = arith.addi %three, %i : i32
    scf.yield %j, %t : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// -----

func.func @butterfly_stages(%re: memref<16xi32>, %w: memref<16xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %r:2 = affine.for %s = 0 to 4 iter_args(%groups = %c1, %half = %c8) -> (index, index) {
    scf.for %j = %c0 to %groups step %c1 {
      %wi = arith.addi %groups, %j : index
      %t = memref.load %w[%wi] : memref<16xi32>
      scf.for %k = %c0 to %half step %c1 {
        %a = arith.muli %j, %c2 : index
        %b = arith.muli %a, %half : index
        %p = arith.addi %b, %k : index
        %q = arith.addi %p, %half : index
        %x = memref.load %re[%p] : memref<16xi32>
        %y = memref.load %re[%q] : memref<16xi32>
        %m = arith.muli %t, %y : i32
        %u = arith.addi %x, %m : i32
        %v = arith.subi %x, %m : i32
        memref.store %u, %re[%p] : memref<16xi32>
        memref.store %v, %re[%q] : memref<16xi32>
      }
    }
    %g = arith.muli %groups, %c2 : index
    %h = arith.divui %half, %c2 : index
    affine.yield %g, %h : index, index
  }
  return
}

// -----

func.func @ping_pong(%a: memref<10xi32>, %b: memref<10xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.for %t = %c0 to %c5 step %c1 iter_args(%x = %a, %y = %b) -> (memref<10xi32>, memref<10xi32>) {
    affine.for %i = 1 to 9 {
      %l = affine.load %x[%i - 1] : memref<10xi32>
      %h = affine.load %x[%i + 1] : memref<10xi32>
      %s = arith.addi %l, %h : i32
      affine.store %s, %y[%i] : memref<10xi32>
    }
    scf.yield %y, %x : memref<10xi32>, memref<10xi32>
  }
  return
}

// -----

func.func @index_wraps(%x: memref<12xindex>, %y: memref<12xindex>) {
  %c7 = arith.constant 7 : index
  affine.for %i = 0 to 12 {
    %v = affine.load %x[%i] : memref<12xindex>
    %s = arith.muli %v, %v : index
    %d = arith.remui %s, %c7 : index
    affine.store %d, %y[%i] : memref<12xindex>
  }
  return
}

// -----

func.func @atomic_histograms(%x: memref<64xi32>, %b: memref<64xi8>, %h: memref<10xi32>, %g: memref<256xi32>) {
  %c10 = arith.constant 10 : index
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xi32>
    %k = arith.index_cast %v : i32 to index
    %m = arith.remui %k, %c10 : index
    %o = memref.atomic_rmw addi %one, %h[%m] : (i32, memref<10xi32>) -> i32
    %w = affine.load %b[%i] : memref<64xi8>
    %n = arith.index_castui %w : i8 to index
    %p = memref.atomic_rmw addi %one, %g[%n] : (i32, memref<256xi32>) -> i32
  }
  return
}

// -----

func.func @no_work(%x: memref<4xi32>) -> (i32, memref<4xi32>, memref<4xi32>, tensor<2xf32>) {
  %c = arith.constant 42 : i32
  %t = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %c, %x, %x, %t : i32, memref<4xi32>, memref<4xi32>, tensor<2xf32>
}

// -----

func.func @parallel_sums(%x: memref<6x5xi32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %z = arith.constant 0 : i32
  %a = affine.parallel (%i, %j) = (0, 0) to (6, 5) reduce ("addi") -> i32 {
    %v = affine.load %x[%i, %j] : memref<6x5xi32>
    affine.yield %v : i32
  }
  %b = scf.parallel (%i) = (%c0) to (%c6) step (%c1) init (%z) -> i32 {
    %v = memref.load %x[%i, %c1] : memref<6x5xi32>
    scf.reduce(%v : i32) {
    ^bb0(%l: i32, %r: i32):
      %s = arith.addi %l, %r : i32
      scf.reduce.return %s : i32
    }
  }
  return %a, %b : i32, i32
}

// -----

func.func @gathered_rows(%t: memref<9x4xi32>, %ids: memref<5xi32>, %o: memref<5x4xi32>) {
  affine.for %i = 0 to 5 {
    %v = affine.load %ids[%i] : memref<5xi32>
    %k = arith.index_cast %v : i32 to index
    %row = memref.subview %t[%k, 0] [1, 4] [1, 1] : memref<9x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %to = memref.subview %o[%i, 0] [1, 4] [1, 1] : memref<5x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    memref.copy %row, %to : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32, strided<[1], offset: ?>>
  }
  return
}

// -----

#set = affine_set<(d0, d1) : (d0 - 2 == 0, d1 - 5 == 0)>
func.func @task_in_a_loop() -> i32 {
  %c0 = arith.constant 0 : i32
  %cell = memref.alloca() : memref<i32>
  %grid = memref.alloca() : memref<3x6xi32>
  %s = taskflow.task @T0 value_inputs(%c0 : i32) : (i32) -> (i32) {
  ^bb0(%z: i32):
    %r = affine.for %i = 0 to 7 iter_args(%a = %z) -> i32 {
      %n = arith.index_cast %i : index to i32
      %t = arith.addi %a, %n : i32
      affine.yield %t : i32
    }
    taskflow.yield values(%r : i32)
  }
  affine.for %i = 0 to 3 {
    %g = taskflow.task @T1 write_memrefs(%grid : memref<3x6xi32>) value_inputs(%i, %s : index, i32) : (memref<3x6xi32>, index, i32) -> memref<3x6xi32> {
    ^bb0(%m: memref<3x6xi32>, %row: index, %v: i32):
      affine.for %j = 0 to 6 {
        affine.store %v, %m[symbol(%row), %j] : memref<3x6xi32>
      }
      taskflow.yield writes(%m : memref<3x6xi32>)
    }
    affine.for %j = 0 to 6 {
      %v = affine.load %g[%i, %j] : memref<3x6xi32>
      affine.if #set(%i, %j) {
        affine.store %v, %cell[] : memref<i32>
        %d = arith.muli %v, %v : i32
        affine.store %d, %cell[] : memref<i32>
      }
    }
  }
  %r = affine.load %cell[] : memref<i32>
  return %r : i32
}

// -----

func.func @kernel_of_loops(%x: memref<8xi32>, %k: i32) -> i32 {
  %r = neura.kernel inputs(%x, %k : memref<8xi32>, i32) attributes {accelerator = "neura"} {
  ^bb0(%m: memref<8xi32>, %z: i32):
    %s = affine.for %i = 0 to 8 iter_args(%a = %z) -> i32 {
      %v = affine.load %m[%i] : memref<8xi32>
      %t = arith.addi %a, %v : i32
      affine.yield %t : i32
    }
    neura.yield results(%s : i32)
  } : i32
  return %r : i32
}

// -----

func.func @guarded_lookup(%ids: memref<16xi32>, %t: memref<8xf32>, %y: memref<16xf32>) {
  %c8 = arith.constant 8 : i32
  %big = arith.constant 100000 : i32
  affine.for %i = 0 to 16 {
    %v0 = affine.load %ids[%i] : memref<16xi32>
    %v = arith.shli %v0, %v0 : i32
    %ok = arith.cmpi ult, %v, %c8 : i32
    scf.if %ok {
      %k = arith.index_cast %v : i32 to index
      %a = memref.load %t[%k] : memref<8xf32>
      %e = math.exp %a : f32
      memref.store %e, %t[%k] : memref<8xf32>
      affine.store %a, %y[%i] : memref<16xf32>
    }
  }
  return
}

// -----

func.func @softmax_in_buffers(%x: memref<3x8xf32>, %e: memref<3x8xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<3x8xf32>) outs(%e : memref<3x8xf32>)
  return
}

// -----

func.func @cloned(%x: memref<4xi32>) -> memref<4xi32> {
  %copy = bufferization.clone %x : memref<4xi32> to memref<4xi32>
  linalg.add ins(%x, %x : memref<4xi32>, memref<4xi32>) outs(%x : memref<4xi32>)
  return %copy : memref<4xi32>
}

// -----

func.func private @sqrtf(f32) -> f32
func.func @library_call(%A: memref<6x6xf32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%j) {
        %a = affine.load %A[%i, %k] : memref<6x6xf32>
        %b = affine.load %A[%j, %k] : memref<6x6xf32>
        %c = affine.load %A[%i, %j] : memref<6x6xf32>
        %p = arith.mulf %a, %b : f32
        %s = arith.subf %c, %p : f32
        affine.store %s, %A[%i, %j] : memref<6x6xf32>
      }
      %d = affine.load %A[%j, %j] : memref<6x6xf32>
      %c = affine.load %A[%i, %j] : memref<6x6xf32>
      %q = arith.divf %c, %d : f32
      affine.store %q, %A[%i, %j] : memref<6x6xf32>
    }
    %d = affine.load %A[%i, %i] : memref<6x6xf32>
    %ad = math.absf %d : f32
    %r = func.call @sqrtf(%ad) : (f32) -> f32
    affine.store %r, %A[%i, %i] : memref<6x6xf32>
  }
  return
}
