//! The macros on input that is easy to cut in the wrong place.

use std::collections::HashMap;
use std::future::ready;

macro_rules! entry_from_fragments {
    ($option:meta, $visibility:vis $name:ident -> $output:ty $body:block) => {
        #[wakep::main($option)]
        $visibility async fn $name() -> $output $body
    };
}

entry_from_fragments!(procs = 3, pub(crate) count_procs -> usize { wakep::Handle::current().procs() });

#[wakep::main(procs = 1_u8)]
async fn generic<F: Fn(u8) -> u8, T>(f: F) -> Result<T, String>
where
    T: From<u8>,
{
    //! An inner comment, and an inner attribute.
    #![allow(unused_variables)]
    let unused = ready(()).await;
    Ok(f(1).into())
}

#[test]
fn main_takes_fragments_generics_and_inner_attributes() {
    let _limit = wakep_testkit::time_limit();
    assert_eq!(count_procs(), 3);
    assert_eq!(generic(|n| n + 1), Ok(2_u32));
}

macro_rules! select_from_fragments {
    ($pattern:pat, $future:expr, $condition:expr, $then:block) => {
        wakep::select! {
            biased;
            $pattern = $future => if $condition $then else $then
            () = ready(()) => $then
            else => 0
        }
    };
}

#[wakep::test]
async fn arms_may_hold_commas_bars_and_fragments() {
    let _limit = wakep_testkit::time_limit();
    assert_eq!(select_from_fragments!(1 | 2, ready(1), true, { 7 }), 7);
    let add = wakep::select! {
        0..=9 = ready::<u8>(HashMap::<u8, u8>::new().len() as u8), if 1 < u8::MAX => |a: u8, b: u8| a + b,
        else => unreachable!(),
    };
    let (map, sum) = wakep::join!(ready(HashMap::<u8, u8>::new()), ready(add(1, 2)),);
    assert_eq!((map.len(), sum), (0, 3));
}
