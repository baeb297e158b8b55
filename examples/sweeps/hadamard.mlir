// The 16-point Walsh-Hadamard transform of each row: four stages of butterflies
func.func @hadamard(%x: memref<2048x16xi32>, %y: memref<2048x16xi32>) {
  affine.for %row = 0 to 2048 {
    %a0 = affine.load %x[%row, 0] : memref<2048x16xi32>
    %a1 = affine.load %x[%row, 1] : memref<2048x16xi32>
    %a2 = affine.load %x[%row, 2] : memref<2048x16xi32>
    %a3 = affine.load %x[%row, 3] : memref<2048x16xi32>
    %a4 = affine.load %x[%row, 4] : memref<2048x16xi32>
    %a5 = affine.load %x[%row, 5] : memref<2048x16xi32>
    %a6 = affine.load %x[%row, 6] : memref<2048x16xi32>
    %a7 = affine.load %x[%row, 7] : memref<2048x16xi32>
    %a8 = affine.load %x[%row, 8] : memref<2048x16xi32>
    %a9 = affine.load %x[%row, 9] : memref<2048x16xi32>
    %a10 = affine.load %x[%row, 10] : memref<2048x16xi32>
    %a11 = affine.load %x[%row, 11] : memref<2048x16xi32>
    %a12 = affine.load %x[%row, 12] : memref<2048x16xi32>
    %a13 = affine.load %x[%row, 13] : memref<2048x16xi32>
    %a14 = affine.load %x[%row, 14] : memref<2048x16xi32>
    %a15 = affine.load %x[%row, 15] : memref<2048x16xi32>
    %b0 = arith.addi %a0, %a1 : i32
    %b1 = arith.subi %a0, %a1 : i32
    %b2 = arith.addi %a2, %a3 : i32
    %b3 = arith.subi %a2, %a3 : i32
    %b4 = arith.addi %a4, %a5 : i32
    %b5 = arith.subi %a4, %a5 : i32
    %b6 = arith.addi %a6, %a7 : i32
    %b7 = arith.subi %a6, %a7 : i32
    %b8 = arith.addi %a8, %a9 : i32
    %b9 = arith.subi %a8, %a9 : i32
    %b10 = arith.addi %a10, %a11 : i32
    %b11 = arith.subi %a10, %a11 : i32
    %b12 = arith.addi %a12, %a13 : i32
    %b13 = arith.subi %a12, %a13 : i32
    %b14 = arith.addi %a14, %a15 : i32
    %b15 = arith.subi %a14, %a15 : i32
    %c0 = arith.addi %b0, %b2 : i32
    %c1 = arith.addi %b1, %b3 : i32
    %c2 = arith.subi %b0, %b2 : i32
    %c3 = arith.subi %b1, %b3 : i32
    %c4 = arith.addi %b4, %b6 : i32
    %c5 = arith.addi %b5, %b7 : i32
    %c6 = arith.subi %b4, %b6 : i32
    %c7 = arith.subi %b5, %b7 : i32
    %c8 = arith.addi %b8, %b10 : i32
    %c9 = arith.addi %b9, %b11 : i32
    %c10 = arith.subi %b8, %b10 : i32
    %c11 = arith.subi %b9, %b11 : i32
    %c12 = arith.addi %b12, %b14 : i32
    %c13 = arith.addi %b13, %b15 : i32
    %c14 = arith.subi %b12, %b14 : i32
    %c15 = arith.subi %b13, %b15 : i32
    %d0 = arith.addi %c0, %c4 : i32
    %d1 = arith.addi %c1, %c5 : i32
    %d2 = arith.addi %c2, %c6 : i32
    %d3 = arith.addi %c3, %c7 : i32
    %d4 = arith.subi %c0, %c4 : i32
    %d5 = arith.subi %c1, %c5 : i32
    %d6 = arith.subi %c2, %c6 : i32
    %d7 = arith.subi %c3, %c7 : i32
    %d8 = arith.addi %c8, %c12 : i32
    %d9 = arith.addi %c9, %c13 : i32
    %d10 = arith.addi %c10, %c14 : i32
    %d11 = arith.addi %c11, %c15 : i32
    %d12 = arith.subi %c8, %c12 : i32
    %d13 = arith.subi %c9, %c13 : i32
    %d14 = arith.subi %c10, %c14 : i32
    %d15 = arith.subi %c11, %c15 : i32
    %e0 = arith.addi %d0, %d8 : i32
    %e1 = arith.addi %d1, %d9 : i32
    %e2 = arith.addi %d2, %d10 : i32
    %e3 = arith.addi %d3, %d11 : i32
    %e4 = arith.addi %d4, %d12 : i32
    %e5 = arith.addi %d5, %d13 : i32
    %e6 = arith.addi %d6, %d14 : i32
    %e7 = arith.addi %d7, %d15 : i32
    %e8 = arith.subi %d0, %d8 : i32
    %e9 = arith.subi %d1, %d9 : i32
    %e10 = arith.subi %d2, %d10 : i32
    %e11 = arith.subi %d3, %d11 : i32
    %e12 = arith.subi %d4, %d12 : i32
    %e13 = arith.subi %d5, %d13 : i32
    %e14 = arith.subi %d6, %d14 : i32
    %e15 = arith.subi %d7, %d15 : i32
    affine.store %e0, %y[%row, 0] : memref<2048x16xi32>
    affine.store %e1, %y[%row, 1] : memref<2048x16xi32>
    affine.store %e2, %y[%row, 2] : memref<2048x16xi32>
    affine.store %e3, %y[%row, 3] : memref<2048x16xi32>
    affine.store %e4, %y[%row, 4] : memref<2048x16xi32>
    affine.store %e5, %y[%row, 5] : memref<2048x16xi32>
    affine.store %e6, %y[%row, 6] : memref<2048x16xi32>
    affine.store %e7, %y[%row, 7] : memref<2048x16xi32>
    affine.store %e8, %y[%row, 8] : memref<2048x16xi32>
    affine.store %e9, %y[%row, 9] : memref<2048x16xi32>
    affine.store %e10, %y[%row, 10] : memref<2048x16xi32>
    affine.store %e11, %y[%row, 11] : memref<2048x16xi32>
    affine.store %e12, %y[%row, 12] : memref<2048x16xi32>
    affine.store %e13, %y[%row, 13] : memref<2048x16xi32>
    affine.store %e14, %y[%row, 14] : memref<2048x16xi32>
    affine.store %e15, %y[%row, 15] : memref<2048x16xi32>
  }
  return
}
