//! Circles and boxes on the globe.

use std::ops::RangeInclusive;

use crate::{Result, error::refuse, event::Point, sql::Binds};

const EARTH_RADIUS_KM: f64 = 6371.0088;

/// The squares by which an index orders events, numbered row by row from the south-west.
#[derive(Clone, Copy)]
pub(crate) enum Grid {
    /// As in the SQL function `tenant.cell`.
    Coarse,
    /// As in `tenant.fine_cell`.
    Fine,
}

impl Grid {
    /// The condition that leads into its index at one cell.
    pub(crate) fn sql(self, cell: &str) -> String {
        match self {
            Self::Coarse => format!("cell = {cell}"),
            Self::Fine => format!("fine_cell(lat, lon) = {cell} AND lat IS NOT NULL"),
        }
    }

    fn step(self, degrees: f64) -> i32 {
        let side = match self {
            Self::Coarse => 5.0,
            Self::Fine => 0.25,
        };
        (degrees / side).floor() as i32
    }

    fn steps(self, range: RangeInclusive<f64>, offset: f64) -> RangeInclusive<i32> {
        self.step(range.start() + offset)..=self.step(range.end() + offset)
    }

    fn cell(self, row: i32, column: i32) -> i32 {
        row * (self.step(360.0) + 1) + column
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Circle {
    pub centre: Point,
    pub radius_km: f64,
}

impl Circle {
    /// A radius that takes in the whole globe.
    pub const EVERYWHERE_KM: f64 = 20_016.0;

    pub(super) fn parse(near: &str, radius_km: f64) -> Result<Self> {
        let Some(centre) = numbers(near).and_then(|[lat, lon]| Point::new(lat, lon)) else {
            refuse!(
                "`near` must be \"lat,lon\" in degrees, latitude (-90 to 90) first, such as \
                 \"35.68,139.69\"; not \"{near:.64}\""
            );
        };
        if radius_km.is_nan() || radius_km < 0.0 {
            refuse!("`radius_km` must not be negative");
        }
        Ok(Self { centre, radius_km: radius_km.min(Self::EVERYWHERE_KM) })
    }

    /// A box that holds the circle, with a margin for rounding.
    pub(crate) fn bounds(self) -> BoundingBox {
        let Point { lat, lon } = self.centre;
        let reach = (self.radius_km / EARTH_RADIUS_KM).to_degrees() + 1e-6;
        let (south, north) = ((lat - reach).max(-90.0), (lat + reach).min(90.0));
        if lat.abs() + reach >= 90.0 {
            return BoundingBox { west: -180.0, south, east: 180.0, north };
        }
        let width =
            (reach.to_radians().sin() / lat.to_radians().cos()).min(1.0).asin().to_degrees();
        let wrap = |lon: f64| (lon + 180.0).rem_euclid(360.0) - 180.0;
        BoundingBox { west: wrap(lon - width), south, east: wrap(lon + width), north }
    }
}

impl Point {
    pub fn distance_km(self, other: Self) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let narrowing = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let angle = haversine(self.lat - other.lat) + narrowing * haversine(self.lon - other.lon);
        2.0 * EARTH_RADIUS_KM * angle.min(1.0).sqrt().asin()
    }
}

/// An event's distance from `centre` in kilometres. It is meaningless for one with no location.
pub(crate) fn distance_sql(centre: Point, binds: &mut Binds) -> String {
    // The offset rounds away differences so tiny that squaring them would raise an underflow.
    let (lat, lon) = (binds.add(centre.lat + 360.0), binds.add(centre.lon + 360.0));
    format!(
        "(2 * {EARTH_RADIUS_KM} * asin(sqrt(least(1, sind((lat + 360 - {lat}) / 2) ^ 2
            + cosd(lat) * cosd({lat}) * sind((lon + 360 - {lon}) / 2) ^ 2))))"
    )
}

#[derive(Clone, Copy, Debug)]
pub struct BoundingBox {
    west: f64,
    south: f64,
    east: f64,
    north: f64,
}

impl BoundingBox {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let Some([west, south, east, north]) = numbers(text) else {
            refuse!("`bbox` must be four numbers, \"west,south,east,north\"; not \"{text:.64}\"");
        };
        if Point::new(south, west).and(Point::new(north, east)).is_none() {
            refuse!(
                "`bbox` is \"west,south,east,north\", with longitudes from -180 to 180 and latitudes \
                 from -90 to 90; to cross the antimeridian make west greater than east"
            );
        }
        if south > north {
            refuse!(
                "`bbox` is \"west,south,east,north\", but south ({south}) is above north ({north})"
            );
        }
        Ok(Self { west, south, east, north })
    }

    /// One range, or two at the antimeridian, where 180 and -180 are the same line.
    fn longitudes(self) -> Vec<RangeInclusive<f64>> {
        match (self.west, self.east) {
            (-180.0, 180.0) => vec![-180.0..=180.0],
            (west, east) if west > east => vec![west..=180.0, -180.0..=east],
            (-180.0, east) => vec![-180.0..=east, 180.0..=180.0],
            (west, 180.0) => vec![west..=180.0, -180.0..=-180.0],
            (west, east) => vec![west..=east],
        }
    }

    pub(crate) fn sql(self, binds: &mut Binds) -> String {
        let mut between = |column: &str, range: RangeInclusive<f64>| {
            format!("{column} BETWEEN {} AND {}", binds.add(range.start()), binds.add(range.end()))
        };
        let latitudes = between("lat", self.south..=self.north);
        let longitudes: Vec<_> = self.longitudes().into_iter().map(|r| between("lon", r)).collect();
        format!("{latitudes} AND ({})", longitudes.join(" OR "))
    }

    pub(crate) fn middle_cell(self, grid: Grid) -> i32 {
        let turn = if self.west > self.east { 180.0 } else { 0.0 };
        let lon = ((self.west + self.east) / 2.0 + turn + 180.0).rem_euclid(360.0);
        grid.cell(grid.step((self.south + self.north) / 2.0 + 90.0), grid.step(lon))
    }

    /// How many cells it touches, or a few more.
    pub(crate) fn cell_count(self, grid: Grid) -> usize {
        let columns = self.longitudes().into_iter().map(|range| grid.steps(range, 180.0).count());
        grid.steps(self.south..=self.north, 90.0).count() * columns.sum::<usize>()
    }

    /// The cells that it touches, in order.
    pub(crate) fn cells(self, grid: Grid) -> Vec<i32> {
        let mut cells = Vec::new();
        for row in grid.steps(self.south..=self.north, 90.0) {
            for range in self.longitudes() {
                cells.extend(grid.steps(range, 180.0).map(|column| grid.cell(row, column)));
            }
        }
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let items = text.trim_matches(['[', ']', '(', ')']).split(',');
    items.map(|item| item.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
