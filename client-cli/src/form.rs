//! An agent's question in a terminal: its fields as lines, and an answer as it is typed.

use anyhow::{Context, bail, ensure};
use pergola_sdk::wire::form::{Field, FieldKind, FieldValue, Number, Values};

/// How an answer to this form is written.
pub fn usage(form: &[Field]) -> &'static str {
    match form {
        [] => "",
        [_] => " VALUE",
        _ => " NAME=VALUE ...",
    }
}

pub fn describe(form: &[Field]) -> Vec<String> {
    let mut lines = Vec::new();
    for field in form {
        let kind = match field.kind {
            FieldKind::Boolean => "yes or no",
            FieldKind::Choice => "one of these",
            FieldKind::Choices => "any of these, with commas",
            other => other.as_str(),
        };
        let mut notes = vec![kind.to_owned()];
        notes.extend(field.minimum.map(|least| format!("at least {least}")));
        notes.extend(field.maximum.map(|most| format!("at most {most}")));
        notes.extend(field.default.as_ref().map(|value| format!("{value} by default")));
        notes.extend((!field.is_required).then(|| "optional".to_owned()));
        let title = if field.title == field.name { "" } else { &field.title };
        let about = format!("{title} {}", field.description);
        lines.push(format!("{} ({}) {}", field.name, notes.join("; "), about.trim()).trim_end().to_owned());
        lines.extend(field.options.iter().zip(1..).map(|(option, number)| format!("  {number}. {}", option.title)));
    }
    lines
}

/// A value reaches up to the next `NAME=`. What stands before the first is for the first field.
pub fn read(form: &[Field], typed: &str) -> anyhow::Result<Values> {
    let mut parts: Vec<(&Field, String)> = Vec::new();
    for word in typed.trim().split_inclusive(char::is_whitespace) {
        let named = word.split_once('=').and_then(|(name, rest)| Some((form.iter().find(|it| it.name == name)?, rest)));
        match (named, parts.last_mut()) {
            (Some((field, rest)), _) => parts.push((field, rest.to_owned())),
            (None, Some((_, text))) => text.push_str(word),
            (None, None) => parts.push((form.first().context("this question takes no text")?, word.to_owned())),
        }
    }
    let mut values = Values::new();
    for (field, text) in parts {
        let earlier = values.insert(field.name.clone(), value(field, text.trim())?);
        ensure!(earlier.is_none(), "{} is given twice; give it once", field.name);
    }
    Ok(values)
}

fn value(field: &Field, text: &str) -> anyhow::Result<FieldValue> {
    let name = &field.name;
    Ok(match field.kind {
        FieldKind::Boolean => match text.to_lowercase().as_str() {
            "yes" | "y" | "true" => FieldValue::Boolean(true),
            "no" | "n" | "false" => FieldValue::Boolean(false),
            _ => bail!("{name} is yes or no"),
        },
        FieldKind::Number | FieldKind::Integer => {
            FieldValue::Number(Number(text.parse().ok().with_context(|| format!("{name} is a number, such as 12"))?))
        }
        FieldKind::Choice => FieldValue::Text(option(field, text)?),
        FieldKind::Choices => {
            let chosen = text.split(',').map(str::trim).filter(|text| !text.is_empty());
            FieldValue::List(chosen.map(|text| option(field, text)).collect::<anyhow::Result<_>>()?)
        }
        FieldKind::Text | _ => FieldValue::Text(text.to_owned()),
    })
}

/// By its title or its value, or else by its number.
fn option(field: &Field, text: &str) -> anyhow::Result<String> {
    let named = field.options.iter().find(|it| it.title.eq_ignore_ascii_case(text) || it.value == text);
    let numbered = || field.options.get(text.parse::<usize>().ok()?.checked_sub(1)?);
    let found =
        named.or_else(numbered).with_context(|| format!("{} has no option {text}; give its number", field.name));
    Ok(found?.value.clone())
}
