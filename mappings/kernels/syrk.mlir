// The lower triangle of C = alpha A A' + beta C
func.func @syrk(%alpha: i32, %beta: i32, %A: memref<20x16xi32>, %C: memref<20x20xi32>) {
  affine.for %i = 0 to 20 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %old = affine.load %C[%i, %j] : memref<20x20xi32>
      %start = arith.muli %beta, %old : i32
      %total = affine.for %k = 0 to 16 iter_args(%sum = %start) -> i32 {
        %aik = affine.load %A[%i, %k] : memref<20x16xi32>
        %ajk = affine.load %A[%j, %k] : memref<20x16xi32>
        %scaled = arith.muli %alpha, %aik : i32
        %product = arith.muli %scaled, %ajk : i32
        %next = arith.addi %sum, %product : i32
        affine.yield %next : i32
      }
      affine.store %total, %C[%i, %j] : memref<20x20xi32>
    }
  }
  return
}
