// bins[x[i] mod 64] += 1
func.func @histogram(%x: memref<4096xi32>, %bins: memref<64xi32>) {
  %one = arith.constant 1 : i32
  %mask = arith.constant 63 : i32
  affine.for %i = 0 to 4096 {
    %xi = affine.load %x[%i] : memref<4096xi32>
    %low = arith.andi %xi, %mask : i32
    %bin = arith.index_cast %low : i32 to index
    %count = memref.load %bins[%bin] : memref<64xi32>
    %more = arith.addi %count, %one : i32
    memref.store %more, %bins[%bin] : memref<64xi32>
  }
  return
}
