"""Machinery: tools for functions of one variable, which know nothing of the paper.

`tolerances` says what counts as small. `functions` calls a reader's function safely,
`breaks` finds its kinks and jumps, and `profiles` joins the two. `grids` chooses where
to evaluate it, `polynomials` stands in for it, and `fading` tells whether it is flat
or only looks so. `hulls`, `tables` and `tracks` serve the calibration engine, and
`links` the generalized linear models.
"""
