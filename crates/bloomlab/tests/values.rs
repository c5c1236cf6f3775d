//! Which key each value is.

use bloomlab::prelude::*;
use bloomlab::sync::{Digests, SketchReader};
use bloomlab::{Decimal, Error, KeyList, KeyType, Misspelling, Recipe, Value, Written};

const ID: [u8; 16] = 0x123e4567_e89b_12d3_a456_426614174000_u128.to_be_bytes();

fn decimal(digits: i128, scale: i8) -> Value<'static> {
    Value::Decimal { digits, scale }
}

fn hash(fields: &[Value], key_type: &str) -> Result<Option<u64>, Misspelling> {
    let (key_type, hasher) = (key_type.parse().unwrap(), KeyHasher::default());
    let mut keys = KeyList::new(key_type);
    let listed = Value::push_key(fields, &mut keys).map(|_| keys.hashes(&hasher).next());
    assert_eq!(listed, Value::hash_key(fields, key_type, &hasher), "{fields:?}");
    listed
}

#[test]
fn a_value_is_the_key_that_rust_and_a_line_give() {
    let rust = KeyHasher::default();
    for (value, own_type, written, expected) in [
        (Value::Integer(-7), "int", "-7", rust.hash(-7)),
        (Value::double(7.0), "int", "7", rust.hash(7)),
        (Value::half(-0.0), "int", "0", rust.hash(0)),
        (decimal(7, -2), "int", "700", rust.hash(700)),
        (decimal(-50, 3), "decimal", "-0.050", rust.hash(Decimal("-.05"))),
        (Value::Boolean(true), "text", "true", rust.hash("true")),
        (Value::Date(-1), "text", "1969-12-31", rust.hash("1969-12-31")),
        (
            Value::Timestamp(-750_000_000),
            "text",
            "1969-12-31 23:59:59.250",
            rust.hash("1969-12-31 23:59:59.250"),
        ),
        (Value::Text(b""), "text", "", rust.hash("")),
        (Value::Bytes(b"\0"), "bytes", "\0", rust.hash([0u8])),
        (Value::Uuid(ID), "uuid", "123e4567-e89b-12d3-a456-426614174000", rust.hash(Hex(ID))),
    ] {
        let mut out = Vec::new();
        value.write(value.key_type(), &mut out).unwrap();
        assert_eq!((&*value.key_type().to_string(), &*out), (own_type, written.as_bytes()));
        assert_eq!(hash(&[value], own_type), Ok(Some(expected)), "{value:?}");
        assert_eq!(hash(&[Value::Text(&out)], own_type), Ok(Some(expected)), "{value:?}");
    }
}

#[test]
fn equal_values_are_one_key_whatever_holds_them() {
    for (key_type, values) in [
        ("int", [Value::Integer(7), Value::single(7.0), decimal(700, 2)]),
        ("decimal", [Value::Integer(7), Value::double(7.0), decimal(700, 2)]),
        ("decimal", [Value::single(0.1), Value::double(0.1), decimal(100, 3)]),
        (
            "uuid",
            [Value::Uuid(ID), Value::Bytes(&ID), Value::Bytes(b"123e4567e89b12d3a456426614174000")],
        ),
    ] {
        assert!(values.iter().all(|&it| hash(&[it], key_type) == hash(&values[..1], key_type)));
        assert!(hash(&values[..1], key_type).is_ok_and(|it| it.is_some()));
    }
}

#[test]
fn a_null_is_no_key_and_a_doubtful_value_is_refused() {
    assert_eq!(hash(&[Value::double(f64::NAN)], "int"), Ok(None));
    assert_eq!(hash(&[Value::Text(b"a"), Value::Null], "text,int"), Ok(None));
    for (value, key_type, why) in [
        (Value::double(0.5), "int", Misspelling::NotAnInteger),
        (Value::single(16_777_216.0), "int", Misspelling::LostDigits),
        (Value::Integer(1 << 64), "int", Misspelling::NotAnInteger),
        (Value::Bytes(b"00ff00ff00ff00ff"), "hex", Misspelling::SpelledBytes),
        (Value::Bytes(b"short"), "uuid", Misspelling::NotAUuid),
        (Value::Date(1 << 40), "text", Misspelling::OutOfRange),
    ] {
        assert_eq!(hash(&[value], key_type), Err(why));
    }
    let refused = Value::read_as(&[Value::Integer(7)], Some(KeyType::Text));
    assert_eq!(refused, Err(Error::WrongKeyType { held: KeyType::Text, asked: KeyType::Int }));
    assert!(Value::read_as(&[Value::Integer(7); 3], "int,int".parse().ok()).is_err());
}

fn saved(key_type: &str, fields: &[&str]) -> Vec<u8> {
    let recipe = Recipe::new("standard", bloomlab::catalog::Target::Fpr(1e-9)).unwrap();
    let recipe = Recipe { key_type: key_type.parse().ok(), ..recipe };
    let (mut keys, mut gathered) = (KeyList::new(key_type.parse().unwrap()), recipe.gather());
    Value::push_key(&Vec::from_iter(fields.iter().map(|it| Value::Text(it.as_bytes()))), &mut keys)
        .unwrap();
    gathered.add(&keys).unwrap();
    recipe.build::<Written>(gathered).unwrap().to_bytes()
}

#[test]
fn rust_finds_a_tuple_however_its_fields_were_typed() {
    assert_eq!(
        hash(&[Value::Text(b"ab"), Value::Integer(7)], "text,int"),
        Ok(Some(KeyHasher::default().hash(("ab", 7))))
    );
    for key_type in ["text,int", "text,text", "caseless,decimal"] {
        let filter = StandardBloom::from_bytes(&saved(key_type, &["Ab", "7"])).unwrap();
        assert!(
            filter.contains(("Ab", 7)) && filter.contains_batch(&[("Ab", "7")])[0],
            "{key_type}"
        );
        assert!(
            !filter.contains(("A", "b7"))
                && filter.contains(("AB", 7)) == (key_type == "caseless,decimal")
        );
    }
}

#[test]
fn a_caseless_filter_is_not_opened_for_plain_text() {
    let bytes = saved("caseless", &["Zoë"]);
    assert!(StandardBloom::from_bytes(&bytes).unwrap().contains(Caseless("ZOË")));
    assert!(StandardBloom::<Bytes>::from_bytes(&bytes).is_err());
}

#[test]
fn a_difference_lists_a_key_once_and_an_empty_sketch_takes_any_type() {
    let mut sketch = Vec::new();
    Digests::from_keys([""; 0]).unwrap().write_sketch(None, &mut sketch).unwrap();
    assert_eq!(SketchReader::open(&sketch[..]).unwrap().diff_keys(&[7, 1, 7]).unwrap().0, [&7, &1]);
}

#[test]
fn counting_in_a_filter_that_keeps_no_counts_is_an_error() {
    let filter = RuntimeFilter::with_fpr("standard", 100, 0.01).unwrap();
    assert!(matches!(filter.count_batch_into(&["a"], &mut [0]), Err(Error::Unable { .. })));
    assert!(matches!(filter.count_hash(7), Err(Error::Unable { .. })));
}
