// q = A p and s = A' r, in one pass over A
func.func @bicg(%A: memref<40x36xi32>, %p: memref<36xi32>, %r: memref<40xi32>,
                %q: memref<40xi32>, %s: memref<36xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %j = 0 to 36 {
    affine.store %zero, %s[%j] : memref<36xi32>
  }
  affine.for %i = 0 to 40 {
    affine.store %zero, %q[%i] : memref<40xi32>
    affine.for %j = 0 to 36 {
      %a = affine.load %A[%i, %j] : memref<40x36xi32>
      %ri = affine.load %r[%i] : memref<40xi32>
      %sj = affine.load %s[%j] : memref<36xi32>
      %ar = arith.muli %a, %ri : i32
      %next_s = arith.addi %sj, %ar : i32
      affine.store %next_s, %s[%j] : memref<36xi32>
      %pj = affine.load %p[%j] : memref<36xi32>
      %qi = affine.load %q[%i] : memref<40xi32>
      %ap = arith.muli %a, %pj : i32
      %next_q = arith.addi %qi, %ap : i32
      affine.store %next_q, %q[%i] : memref<40xi32>
    }
  }
  return
}
