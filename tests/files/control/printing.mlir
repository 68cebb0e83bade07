// run: @main()
// prints: ( ( 0.1, 1e+06, 123457 ), ( -0, 1.5e-05, 0.0001 ) )
// prints: ( 1, 0 )
// prints: -3, 18446744073709551615
// prints: done
// prints: Unranked Memref base@ = 0x0 rank = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data =
// prints: [[1,   2.5],
// prints: [inf,   4]]
// prints: -3
func.func @main() {
  %floats = arith.constant dense<[[0.1, 1.0e6, 123456.7], [-0.0, 1.5e-5, 1.0e-4]]> : vector<2x3xf64>
  vector.print %floats : vector<2x3xf64>
  %flags = arith.constant dense<[true, false]> : vector<2xi1>
  vector.print %flags : vector<2xi1>
  %signed = arith.constant -3 : i64
  vector.print %signed : i64 punctuation <comma>
  %unsigned = arith.constant -1 : index
  vector.print %unsigned : index
  vector.print str "done\n"
  %matrix = arith.constant dense<[[1.0, 2.5], [0x7F800000, 4.0]]> : tensor<2x2xf32>
  %unranked = tensor.cast %matrix : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  call @printI64(%signed) : (i64) -> ()
  call @printNewline() : () -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printI64(i64)
func.func private @printNewline()
