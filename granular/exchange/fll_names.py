"""What fuzzylite calls our operators, and the defuzzifiers of scikit-fuzzy and MATLAB."""

NORMS = {
    "min": "Minimum", "product": "AlgebraicProduct", "lukasiewicz": "BoundedDifference",
    "max": "Maximum", "probabilistic-sum": "AlgebraicSum", "bounded-sum": "BoundedSum",
}  # fmt: skip
DEFUZZIFIERS = {
    "centroid": "Centroid",
    "bisector": "Bisector",
    "mom": "MeanOfMaximum",
    "som": "SmallestOfMaximum",
    "lom": "LargestOfMaximum",
    "wtaver": "WeightedAverage",
    "wtsum": "WeightedSum",
}
