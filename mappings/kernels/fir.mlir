// y[n] = the sum over k of h[k] x[n + 15 - k]
func.func @fir(%x: memref<271xi32>, %h: memref<16xi32>, %y: memref<256xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %n = 0 to 256 {
    %total = affine.for %k = 0 to 16 iter_args(%sum = %zero) -> i32 {
      %tap = affine.load %h[%k] : memref<16xi32>
      %sample = affine.load %x[%n + 15 - %k] : memref<271xi32>
      %product = arith.muli %tap, %sample : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    affine.store %total, %y[%n] : memref<256xi32>
  }
  return
}
