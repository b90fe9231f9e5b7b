//! A row's id, place, severity and texts.

use geomcp_geo::{
    event::{MAX_EVENT_TYPE_BYTES, MAX_EXTERNAL_ID_BYTES, Point, Severity},
    region::Region,
};

use super::{Conversion, typed::composed};
use crate::{
    mapping::Field,
    value::{
        number::{Mark, Numeral},
        place::{self, Axis},
        quoted,
    },
};

const DEFAULT_EVENT_TYPE: &str = "event";

impl Conversion<'_> {
    pub(super) fn external_id(&mut self) -> Result<String, String> {
        let Some(mut id) = self.text(Field::ExternalId, MAX_EXTERNAL_ID_BYTES)? else {
            return Ok(self.hash());
        };
        if id.contains("E+") && Numeral::parse(&id).is_some() {
            return Err(format!(
                "the id {} was rounded by a spreadsheet; save ids as text",
                quoted(&id)
            ));
        }
        // A tool that held the ids as floats writes 12 as 12.0, which must not become a new event.
        if let Some(whole) = id.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()) {
            id.truncate(whole.len());
        }
        Ok(id)
    }

    pub(super) fn point(&mut self) -> Result<Option<Point>, String> {
        let (lat, lon) =
            match (self.degrees(Field::Lat, Axis::Lat)?, self.degrees(Field::Lon, Axis::Lon)?) {
                (Some(lat), Some(lon)) => (lat, lon),
                (Some(_), None) => return Err("there is a latitude but no longitude".into()),
                (None, Some(_)) => return Err("there is a longitude but no latitude".into()),
                (None, None) => {
                    let Some(found) = self.take(Field::Location) else { return Ok(None) };
                    let unreadable = || {
                        self.fault(
                            &found,
                            "is not `lat, lon`, `POINT(lon lat)` or a GeoJSON geometry",
                        )
                    };
                    place::location(&found.text).ok_or_else(unreadable)?
                }
            };
        let outside = || format!("latitude {lat} and longitude {lon} are not within ±90 and ±180");
        Point::new(lat, lon).map(Some).ok_or_else(outside)
    }

    fn degrees(&mut self, field: Field, axis: Axis) -> Result<Option<f64>, String> {
        let Some(found) = self.take(field) else { return Ok(None) };
        let unreadable = || self.fault(&found, "is not a number of degrees");
        place::degrees(&found.text, axis).map(Some).ok_or_else(unreadable)
    }

    /// The row's own country, else the one at its point, else the mapping's.
    pub(super) fn region(&mut self, point: Option<Point>) -> Result<Option<Region>, String> {
        if let Some(found) = self.find(Field::Region) {
            if let Some(region) = Region::parse(&found.text) {
                self.consume(&found);
                return Ok(Some(region));
            }
            self.remark(
                &found,
                "values that name no country stay in the payload, and coordinates give the region",
            );
        }
        match (point, self.default_for(Field::Region)) {
            (Some(point), _) => Ok(Region::at(point)),
            (None, Some(found)) => Region::parse(&found.text)
                .map(Some)
                .ok_or_else(|| self.fault(&found, "names no country")),
            (None, None) => Ok(None),
        }
    }

    pub(super) fn severity(&mut self) -> Severity {
        let Some(found) = self.take(Field::Severity) else { return Severity::Info };
        let decimal = found.column.map_or(Mark::Point, |index| self.plan.columns[index].decimal);
        let number =
            Numeral::parse(&found.text).and_then(|numeral| numeral.value(decimal)?.as_f64());
        let rated =
            self.plan.mapping.severity.as_ref().and_then(|scale| scale.rate(&found.text, number));
        rated.unwrap_or_else(|| {
            self.remark(&found, "values outside the severity scale count as info; a mapping's [severity] table sets the scale");
            Severity::Info
        })
    }

    pub(super) fn event_type(&mut self) -> Result<String, String> {
        let event_type = self.text(Field::EventType, MAX_EVENT_TYPE_BYTES)?;
        let event_type = event_type.unwrap_or_else(|| DEFAULT_EVENT_TYPE.to_owned());
        if self.remarks.is_respelled(&event_type) {
            let message = "event types that differ only in case or punctuation were kept apart";
            self.remarks.add(None, message, self.row, &event_type);
        }
        Ok(event_type)
    }

    pub(super) fn text(
        &mut self,
        field: Field,
        max_bytes: usize,
    ) -> Result<Option<String>, String> {
        let Some(found) = self.take(field) else { return Ok(None) };
        match composed(&found.text) {
            text if text.len() > max_bytes => {
                Err(self.fault(&found, &format!("is longer than {max_bytes} bytes")))
            }
            text if text.contains('\0') => Err(self.fault(&found, "holds a NUL character")),
            text => Ok(Some(text.into_owned())),
        }
    }
}
