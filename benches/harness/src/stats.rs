//! Medians, spreads, percentiles and ratios.

use crate::Better;

/// The nearest-rank percentile of `sorted`.
///
/// # Panics
///
/// If `sorted` is empty or `percent` is over 100.
pub fn percentile(sorted: &[f64], percent: usize) -> f64 {
    sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
}

/// The middle and the ends of some repetitions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Summary {
    pub fn of(samples: &[f64]) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (min, max) = (*sorted.first()?, *sorted.last()?);
        let median = sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]);
        Some(Self { median, min, max })
    }

    /// Half the range, as a fraction of the median.
    pub fn spread(self) -> f64 {
        if self.max == self.min { 0.0 } else { (self.max - self.min) / 2.0 / self.median }
    }
}

/// How many times better `ours` is than `theirs`.
pub(crate) fn times_better(better: Better, ours: f64, theirs: f64) -> f64 {
    match better {
        _ if ours == theirs => 1.0,
        Better::Lower => theirs / ours,
        Better::Higher => ours / theirs,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wakep_testkit::time_limit;

    #[test]
    fn the_median_ignores_order_and_outliers() {
        let _limit = time_limit();
        assert_eq!(Summary::of(&[900.0, 1.0, 2.0]).unwrap().median, 2.0);
        assert_eq!(Summary::of(&[4.0, 1.0, 2.0, 900.0]).unwrap().median, 3.0);
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn the_spread_is_half_the_range_over_the_median() {
        let _limit = time_limit();
        assert_eq!(Summary::of(&[90.0, 100.0, 130.0]).unwrap().spread(), 0.2);
        assert_eq!(Summary::of(&[0.0, 0.0]).unwrap().spread(), 0.0);
    }

    #[test]
    fn a_percentile_is_the_nearest_rank() {
        let _limit = time_limit();
        let sorted: Vec<f64> = (1..=200).map(f64::from).collect();
        assert_eq!([0, 50, 99, 100].map(|p| percentile(&sorted, p)), [1.0, 100.0, 198.0, 200.0]);
        assert_eq!(percentile(&[7.0], 99), 7.0);
    }

    #[test]
    fn a_ratio_follows_the_direction_of_its_metric() {
        let _limit = time_limit();
        assert_eq!(times_better(Better::Lower, 1.0, 4.0), 4.0);
        assert_eq!(times_better(Better::Higher, 1.0, 4.0), 0.25);
        assert_eq!(times_better(Better::Lower, 0.0, 0.0), 1.0);
    }
}
