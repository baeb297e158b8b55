// y += A x, for a matrix given as (row, column, value) triples
func.func @spmv(%rows: memref<1024xi32>, %columns: memref<1024xi32>, %values: memref<1024xi32>,
                %x: memref<96xi32>, %y: memref<128xi32>) {
  affine.for %n = 0 to 1024 {
    %row = affine.load %rows[%n] : memref<1024xi32>
    %column = affine.load %columns[%n] : memref<1024xi32>
    %value = affine.load %values[%n] : memref<1024xi32>
    %i = arith.index_cast %row : i32 to index
    %j = arith.index_cast %column : i32 to index
    %xj = memref.load %x[%j] : memref<96xi32>
    %yi = memref.load %y[%i] : memref<128xi32>
    %product = arith.muli %value, %xj : i32
    %sum = arith.addi %yi, %product : i32
    memref.store %sum, %y[%i] : memref<128xi32>
  }
  return
}
