\ Every section.
Maximize
 gain: 3 a + 2.5 b[1,2] - k + [ 4 a * k - k ^ 2 ] / 2 + 7
Subject To
 one: a + b[1,2] <= 1
 span: -1 <= a - 2 k <= 4
 0.25 a + [ a k ] >= -1.5
 same: k + a = 1
Bounds
 -2 <= k <= 3
 b[1,2] <= +inf
Binaries
 a b[1,2]
Generals
 k
Semi-Continuous
End
