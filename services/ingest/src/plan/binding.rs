use super::Bindings;
use crate::{
    Error,
    mapping::{Input, Mapping, Piece},
    read::Columns,
    value::quoted,
};

/// An input whose columns the file has.
pub struct Binding {
    pub written: String,
    pub pieces: Vec<Piece<usize>>,
    pub is_template: bool,
}

impl Binding {
    pub fn new(input: &Input, columns: &Columns) -> Option<Self> {
        let bind = |piece: &Piece<String>| match piece {
            Piece::Text(text) => Some(Piece::Text(text.clone())),
            Piece::Column { column, width } => {
                Some(Piece::Column { column: columns.find(column)?, width: *width })
            }
        };
        let pieces = input.pieces.iter().map(bind).collect::<Option<_>>()?;
        Some(Self { written: input.written.clone(), pieces, is_template: input.is_template })
    }

    /// The column whose date order and decimal mark apply to the whole value.
    pub fn first_column(&self) -> usize {
        let index = |piece: &Piece<usize>| match piece {
            Piece::Column { column, .. } => Some(*column),
            Piece::Text(_) => None,
        };
        self.pieces.iter().find_map(index).expect("every input names a column")
    }
}

/// Leaves out the inputs that the file cannot fill, since feeds differ in their optional columns.
pub fn bind(mapping: &Mapping, columns: &Columns) -> Bindings {
    let mut bindings = Bindings::new();
    for (field, inputs) in &mapping.fields {
        for binding in inputs.as_slice().iter().filter_map(|input| Binding::new(input, columns)) {
            bindings.entry(*field).or_default().push(binding);
        }
    }
    bindings
}

/// Fails on a field that the user mapped to columns that the file lacks.
pub fn require_columns(mapping: &Mapping, columns: &Columns) -> Result<(), Error> {
    for (field, inputs) in &mapping.fields {
        let inputs = inputs.as_slice();
        if inputs.iter().any(|input| Binding::new(input, columns).is_some()) {
            continue;
        }
        let mut names = inputs.iter().flat_map(Input::column_names);
        if let Some(name) = names.find(|name| columns.find(name).is_none()) {
            return Err(Error::invalid(format!(
                "there is no column {} for {field}. The columns are {}",
                quoted(name),
                columns.list()
            )));
        }
    }
    Ok(())
}
