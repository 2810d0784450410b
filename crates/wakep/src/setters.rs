//! Builders that wrap the standard library's.

/// Builder methods that call the one of the same name on a field.
macro_rules! setters {
    ($field:tt; $($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        $(#[$attribute])*
        pub fn $name(&mut self, $($argument: $type),*) -> &mut Self {
            self.$field.$name($($argument),*);
            self
        }
    )*};
}

pub(crate) use setters;
