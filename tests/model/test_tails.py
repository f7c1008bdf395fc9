import pytest
from scipy.stats import chi2

from gmmviz.model.tails import chi_squared_tail, tail_distance


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 41, 1000])
@pytest.mark.parametrize("chance", [0.5, 0.01, 1e-7, 1e-30, 1e-90])
def test_chi_squared_agrees_with_scipy(freedom, chance):
    x = chi2.isf(chance, freedom)
    assert chi_squared_tail(freedom, x) == pytest.approx(chance, rel=1e-9, abs=0)
    assert tail_distance(freedom, chance) == pytest.approx(x, rel=1e-8)
