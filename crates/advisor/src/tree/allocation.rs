//! One offer from each of several menus, for the least harm within a budget.
//!
//! This is the multiple-choice knapsack. It takes the steps of each menu's lower convex hull in order of
//! gain for the price. That is exact until a step does not fit, so there it tries both ways.

/// How many times it tries both ways. Levels shrink so fast that later ones hardly matter.
const BRANCHINGS: u32 = 4;

/// What an offer takes of the budget, and the harm that it leaves.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub price: f64,
    pub harm: f64,
}

/// A move along a menu's hull.
struct Step {
    menu: usize,
    from: usize,
    to: usize,
}

pub struct Menus {
    offers: Vec<Vec<Offer>>,
    cheapest: Vec<usize>,
    steps: Vec<Step>,
}

fn gain_for_the_price(from: Offer, to: Offer) -> f64 {
    (from.harm - to.harm) / (to.price - from.price)
}

/// The places of the offers on the lower convex hull, cheapest first.
fn hull(menu: &[Offer]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..menu.len());
    order.sort_by(|&a, &b| {
        menu[a].price.total_cmp(&menu[b].price).then(menu[a].harm.total_cmp(&menu[b].harm))
    });
    let mut hull = Vec::<usize>::new();
    for next in order {
        if hull.last().is_some_and(|&last| menu[next].harm >= menu[last].harm) {
            continue;
        }
        while let [.., before, last] = hull[..]
            && gain_for_the_price(menu[before], menu[last])
                < gain_for_the_price(menu[last], menu[next])
        {
            hull.pop();
        }
        hull.push(next);
    }
    hull
}

impl Menus {
    /// No menu may be empty.
    pub fn new(offers: Vec<Vec<Offer>>) -> Self {
        let hulls = Vec::from_iter(offers.iter().map(|menu| hull(menu)));
        let mut steps = Vec::new();
        for (menu, hull) in hulls.iter().enumerate() {
            steps.extend(hull.windows(2).map(|pair| Step { menu, from: pair[0], to: pair[1] }));
        }
        let gain = |step: &Step| {
            gain_for_the_price(offers[step.menu][step.from], offers[step.menu][step.to])
        };
        steps.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        Self { cheapest: hulls.iter().map(|hull| hull[0]).collect(), offers, steps }
    }

    /// The place of the offer to take from each menu, unless even the cheapest are over the budget.
    pub fn choose(&self, budget: f64) -> Option<Vec<usize>> {
        self.improve(self.cheapest.clone(), budget, BRANCHINGS)
    }

    fn total(&self, taken: &[usize], figure: fn(&Offer) -> f64) -> f64 {
        self.offers.iter().zip(taken).map(|(menu, &place)| figure(&menu[place])).sum()
    }

    fn improve(&self, start: Vec<usize>, budget: f64, branchings: u32) -> Option<Vec<usize>> {
        let mut left = budget - self.total(&start, |it| it.price);
        if left < 0.0 {
            return None;
        }
        let (mut taken, mut forced) = (start.clone(), Vec::new());
        for step in &self.steps {
            if taken[step.menu] != step.from {
                continue;
            }
            let menu = &self.offers[step.menu];
            let affordable = menu[step.from].price + left;
            let mut reached = step.to;
            if menu[step.to].price > affordable {
                forced.push(step);
                let places = (0..menu.len()).filter(|&place| menu[place].price <= affordable);
                reached = places.min_by(|&a, &b| menu[a].harm.total_cmp(&menu[b].harm))?;
            }
            (taken[step.menu], left) = (reached, affordable - menu[reached].price);
        }
        let force = |step: &&Step| {
            let mut start = start.clone();
            start[step.menu] = step.to;
            self.improve(start, budget, branchings.checked_sub(1)?)
        };
        let harm = |taken: &Vec<usize>| self.total(taken, |it| it.harm);
        [taken]
            .into_iter()
            .chain(forced.iter().take(2).filter_map(force))
            .min_by(|a, b| harm(a).total_cmp(&harm(b)))
    }
}

#[test]
fn it_is_near_an_exhaustive_search_of_whole_bits() {
    for (sizes, bits_per_key) in
        [[1.0, 10.0, 100.0, 1e3], [1.0, 2.0, 4.0, 8.0], [5.0, 5.0, 5.0, 6.0]]
            .into_iter()
            .flat_map(|sizes| (1..60).map(move |fifths| (sizes, f64::from(fifths) / 5.0)))
    {
        let offer = |size: f64, bits: usize| Offer {
            price: size * bits as f64,
            harm: 0.6f64.powi(bits as i32),
        };
        let menus =
            Menus::new(sizes.map(|size| (0..16).map(|bits| offer(size, bits)).collect()).into());
        let budget = bits_per_key * sizes.iter().sum::<f64>();
        let every = (0..1 << 16).map(|all: usize| [0, 4, 8, 12].map(|shift| all >> shift & 15));
        let fitting = every.filter(|taken| menus.total(taken, |it| it.price) <= budget);
        let best =
            fitting.map(|taken| menus.total(&taken, |it| it.harm)).fold(f64::INFINITY, f64::min);
        let found = menus.choose(budget).unwrap();
        assert!(menus.total(&found, |it| it.price) <= budget);
        assert!(menus.total(&found, |it| it.harm) <= 1.03 * best, "{sizes:?} {bits_per_key}");
    }
}
