//! A filter as SQL, in parts that queries place where their indexes want them.

use super::{BoundingBox, Circle, Filter, Grid, distance_sql};
use crate::{
    event::Severity,
    sql::{Binds, all_of},
    time::Time,
};

impl Filter {
    pub(crate) fn predicate(&self, binds: &mut Binds) -> String {
        let parts = [self.times(binds), self.labels(binds), self.details(binds), self.area(binds)];
        all_of(parts.into_iter().flatten())
    }

    pub(crate) fn times(&self, binds: &mut Binds) -> Vec<String> {
        let mut conditions = Vec::new();
        if self.span.start > Time::MIN {
            conditions.push(format!("occurred_at >= {}", binds.add(self.span.start)));
        }
        if self.span.end < Time::MAX {
            conditions.push(format!("occurred_at < {}", binds.add(self.span.end)));
        }
        conditions
    }

    /// The conditions on the columns that events and rollups share.
    pub(crate) fn labels(&self, binds: &mut Binds) -> Vec<String> {
        let lists: [(_, Vec<&str>); 3] = [
            ("source", self.sources.iter().map(String::as_str).collect()),
            ("region", self.regions.iter().map(|region| region.code()).collect()),
            ("event_type", self.event_types.iter().map(String::as_str).collect()),
        ];
        let condition = |(column, values): (&str, Vec<&str>)| match values[..] {
            [] => None,
            // Only with a plain equality does an index give rows in order.
            [value] => Some(format!("{column} = {}", binds.add(value))),
            _ => Some(format!("{column} = ANY({})", binds.add(values))),
        };
        lists.into_iter().filter_map(condition).collect()
    }

    /// The conditions that are neither times nor labels.
    pub(crate) fn details(&self, binds: &mut Binds) -> Vec<String> {
        let mut conditions = Vec::new();
        if self.min_severity > Severity::Info {
            conditions.push(format!("severity >= '{}'", self.min_severity.as_str()));
        }
        if let Some(period) = self.active_at {
            let (start, end) = (binds.add(period.start), binds.add(period.end));
            conditions.push(format!("occurred_at < {end} AND ends_at >= {start}"));
        }
        if let Some(query) = &self.query {
            conditions.push(format!("words @@ all_words({})", binds.add(query)));
        }
        conditions.extend(self.boxes().map(|bbox| bbox.sql(binds)));
        if let Some(Circle { centre, radius_km }) = self.circle {
            conditions.push(format!("{} <= {}", distance_sql(centre, binds), binds.add(radius_km)));
        }
        conditions.extend(self.condition.iter().map(|condition| condition.sql(binds)));
        conditions
    }

    /// Adds nothing to `details` but a way into the spatial index.
    pub(crate) fn area(&self, binds: &mut Binds) -> Vec<String> {
        /// Planning takes longer with each cell, and a large area is as well scanned.
        const MAX_CELLS: usize = 400;
        let small = self.bounds().filter(|bbox| bbox.cell_count(Grid::Coarse) <= MAX_CELLS);
        let cells = small.map(|bbox| binds.add(bbox.cells(Grid::Coarse)));
        cells.map(|cells| format!("cell = ANY({cells}::int2[])")).into_iter().collect()
    }

    /// A box that holds every match, if it is spatial.
    pub(crate) fn bounds(&self) -> Option<BoundingBox> {
        self.boxes().min_by_key(|bbox| bbox.cell_count(Grid::Fine))
    }

    fn boxes(&self) -> impl Iterator<Item = BoundingBox> {
        self.bbox.into_iter().chain(self.circle.map(Circle::bounds))
    }
}
