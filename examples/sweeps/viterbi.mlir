// The path metrics of a Viterbi decoder with 16 states (rate 1/2, generators 23 and 35 in octal).
// Each step adds the cost of a branch to each state, and keeps the cheaper way into the next.
func.func @viterbi(%costs: memref<4096x4xi32>, %metrics: memref<16xi32>) {
  %first0 = affine.load %metrics[0] : memref<16xi32>
  %first1 = affine.load %metrics[1] : memref<16xi32>
  %first2 = affine.load %metrics[2] : memref<16xi32>
  %first3 = affine.load %metrics[3] : memref<16xi32>
  %first4 = affine.load %metrics[4] : memref<16xi32>
  %first5 = affine.load %metrics[5] : memref<16xi32>
  %first6 = affine.load %metrics[6] : memref<16xi32>
  %first7 = affine.load %metrics[7] : memref<16xi32>
  %first8 = affine.load %metrics[8] : memref<16xi32>
  %first9 = affine.load %metrics[9] : memref<16xi32>
  %first10 = affine.load %metrics[10] : memref<16xi32>
  %first11 = affine.load %metrics[11] : memref<16xi32>
  %first12 = affine.load %metrics[12] : memref<16xi32>
  %first13 = affine.load %metrics[13] : memref<16xi32>
  %first14 = affine.load %metrics[14] : memref<16xi32>
  %first15 = affine.load %metrics[15] : memref<16xi32>
  %last:16 = affine.for %t = 0 to 4096 iter_args(
      %s0 = %first0, %s1 = %first1, %s2 = %first2, %s3 = %first3,
      %s4 = %first4, %s5 = %first5, %s6 = %first6, %s7 = %first7,
      %s8 = %first8, %s9 = %first9, %s10 = %first10, %s11 = %first11,
      %s12 = %first12, %s13 = %first13, %s14 = %first14, %s15 = %first15
  ) -> (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32) {
    %c0 = affine.load %costs[%t, 0] : memref<4096x4xi32>
    %c1 = affine.load %costs[%t, 1] : memref<4096x4xi32>
    %c2 = affine.load %costs[%t, 2] : memref<4096x4xi32>
    %c3 = affine.load %costs[%t, 3] : memref<4096x4xi32>
    %a0 = arith.addi %s0, %c0 : i32
    %b0 = arith.addi %s1, %c3 : i32
    %n0 = arith.minsi %a0, %b0 : i32
    %a1 = arith.addi %s2, %c2 : i32
    %b1 = arith.addi %s3, %c1 : i32
    %n1 = arith.minsi %a1, %b1 : i32
    %a2 = arith.addi %s4, %c1 : i32
    %b2 = arith.addi %s5, %c2 : i32
    %n2 = arith.minsi %a2, %b2 : i32
    %a3 = arith.addi %s6, %c3 : i32
    %b3 = arith.addi %s7, %c0 : i32
    %n3 = arith.minsi %a3, %b3 : i32
    %a4 = arith.addi %s8, %c1 : i32
    %b4 = arith.addi %s9, %c2 : i32
    %n4 = arith.minsi %a4, %b4 : i32
    %a5 = arith.addi %s10, %c3 : i32
    %b5 = arith.addi %s11, %c0 : i32
    %n5 = arith.minsi %a5, %b5 : i32
    %a6 = arith.addi %s12, %c0 : i32
    %b6 = arith.addi %s13, %c3 : i32
    %n6 = arith.minsi %a6, %b6 : i32
    %a7 = arith.addi %s14, %c2 : i32
    %b7 = arith.addi %s15, %c1 : i32
    %n7 = arith.minsi %a7, %b7 : i32
    %a8 = arith.addi %s0, %c3 : i32
    %b8 = arith.addi %s1, %c0 : i32
    %n8 = arith.minsi %a8, %b8 : i32
    %a9 = arith.addi %s2, %c1 : i32
    %b9 = arith.addi %s3, %c2 : i32
    %n9 = arith.minsi %a9, %b9 : i32
    %a10 = arith.addi %s4, %c2 : i32
    %b10 = arith.addi %s5, %c1 : i32
    %n10 = arith.minsi %a10, %b10 : i32
    %a11 = arith.addi %s6, %c0 : i32
    %b11 = arith.addi %s7, %c3 : i32
    %n11 = arith.minsi %a11, %b11 : i32
    %a12 = arith.addi %s8, %c2 : i32
    %b12 = arith.addi %s9, %c1 : i32
    %n12 = arith.minsi %a12, %b12 : i32
    %a13 = arith.addi %s10, %c0 : i32
    %b13 = arith.addi %s11, %c3 : i32
    %n13 = arith.minsi %a13, %b13 : i32
    %a14 = arith.addi %s12, %c3 : i32
    %b14 = arith.addi %s13, %c0 : i32
    %n14 = arith.minsi %a14, %b14 : i32
    %a15 = arith.addi %s14, %c1 : i32
    %b15 = arith.addi %s15, %c2 : i32
    %n15 = arith.minsi %a15, %b15 : i32
    affine.yield %n0, %n1, %n2, %n3, %n4, %n5, %n6, %n7, %n8, %n9, %n10, %n11, %n12, %n13, %n14, %n15
        : i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32
  }
  affine.store %last#0, %metrics[0] : memref<16xi32>
  affine.store %last#1, %metrics[1] : memref<16xi32>
  affine.store %last#2, %metrics[2] : memref<16xi32>
  affine.store %last#3, %metrics[3] : memref<16xi32>
  affine.store %last#4, %metrics[4] : memref<16xi32>
  affine.store %last#5, %metrics[5] : memref<16xi32>
  affine.store %last#6, %metrics[6] : memref<16xi32>
  affine.store %last#7, %metrics[7] : memref<16xi32>
  affine.store %last#8, %metrics[8] : memref<16xi32>
  affine.store %last#9, %metrics[9] : memref<16xi32>
  affine.store %last#10, %metrics[10] : memref<16xi32>
  affine.store %last#11, %metrics[11] : memref<16xi32>
  affine.store %last#12, %metrics[12] : memref<16xi32>
  affine.store %last#13, %metrics[13] : memref<16xi32>
  affine.store %last#14, %metrics[14] : memref<16xi32>
  affine.store %last#15, %metrics[15] : memref<16xi32>
  return
}
