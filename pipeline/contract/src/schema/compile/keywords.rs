//! Compiles the keywords about scalars, arrays and objects. Each function adds its terms to `parts`, the conjunction
//! that the schema stands for.

use std::rc::Rc;

use census_toolset::schema::{Dialect, Target};
use serde_json::Value;

use super::{Compiler, MAX_DEPTH, Result, Schema, has_any};
use crate::schema::{
    pattern::Pattern,
    term::{Real, Term, TermId},
    types::TypeSet,
};

/// The type that has a size, and the keywords for its least and its most.
const SIZE_KEYWORDS: [(TypeSet, &str, &str); 3] = [
    (TypeSet::STRING, "minLength", "maxLength"),
    (TypeSet::ARRAY, "minItems", "maxItems"),
    (TypeSet::OBJECT, "minProperties", "maxProperties"),
];

impl Compiler<'_> {
    pub(super) fn scalar_keywords(&mut self, schema: &Schema, parts: &mut Vec<TermId>) {
        if let Some(Value::Array(values)) = schema.get("enum") {
            parts.push(self.terms.enumeration(values.clone()));
        }
        if let Some(value) = schema.get("const")
            && self.is_at_least(Dialect::Draft6)
        {
            parts.push(self.terms.enumeration([value.clone()]));
        }
        if let Some(names) = schema.get("type") {
            parts.push(self.terms.add(Term::Type(named_types(names))));
        }
        for term in bounds(schema) {
            parts.push(self.terms.add(term));
        }
        if let Some(Value::String(source)) = schema.get("pattern") {
            parts.push(self.pattern(source));
        }
    }

    fn pattern(&mut self, source: &str) -> TermId {
        self.terms.add(Term::Matches(Rc::new(Pattern::new(source))))
    }

    pub(super) fn array_keywords(&mut self, schema: &Schema, parts: &mut Vec<TermId>) -> Result<()> {
        // Before 2020-12, a list under `items` is the tuple, and `additionalItems` is for the items after it.
        let tuple_keyword = if self.is_at_least(Dialect::Draft2020) { "prefixItems" } else { "items" };
        let tuple = self.subschemas(schema, tuple_keyword)?;
        let rest_keyword = if tuple.is_some() && tuple_keyword == "items" { "additionalItems" } else { "items" };
        let tuple = tuple.unwrap_or_default();
        let from = tuple.len();
        if let Some(rest) = self.subschema(schema, rest_keyword, Dialect::Draft4)? {
            parts.push(self.terms.add(Term::Items { from, schema: rest }));
        }
        for (index, item) in tuple.into_iter().enumerate() {
            parts.push(self.terms.add(Term::Item { index, schema: item }));
        }
        if schema.get("uniqueItems") == Some(&Value::Bool(true)) {
            parts.push(self.terms.add(Term::UniqueItems));
        }
        self.contains(schema, parts)?;
        // Beside a schema for the rest, no item is left unevaluated.
        if let Some(rest) = self.subschema(schema, "unevaluatedItems", Dialect::Draft2019)?
            && !schema.contains_key(rest_keyword)
        {
            if has_any(schema, &["$ref", "allOf", "anyOf", "oneOf", "if", "contains"]) {
                parts.push(self.opaque("unevaluatedItems", schema));
            } else {
                parts.push(self.terms.add(Term::Items { from, schema: rest }));
            }
        }
        Ok(())
    }

    /// "Some item fits" is reasoned about. How many do is not.
    fn contains(&mut self, schema: &Schema, parts: &mut Vec<TermId>) -> Result<()> {
        let Some(wanted) = self.subschema(schema, "contains", Dialect::Draft6)? else { return Ok(()) };
        let is_counted = self.is_at_least(Dialect::Draft2019) && has_any(schema, &["minContains", "maxContains"]);
        let may_have_none = is_counted && schema.get("minContains").is_some_and(|least| least == 0);
        if !may_have_none {
            let is_array = self.terms.add(Term::Type(TypeSet::ARRAY));
            let no_item_fits = self.terms.add(Term::Items { from: 0, schema: wanted.not() });
            parts.push(self.terms.and([is_array, no_item_fits]).not());
        }
        if is_counted {
            parts.push(self.opaque("contains", schema));
        }
        Ok(())
    }

    pub(super) fn object_keywords(&mut self, schema: &Schema, parts: &mut Vec<TermId>) -> Result<()> {
        if let Some(Value::Array(names)) = schema.get("required") {
            parts.push(self.required(names));
        }
        for (name, subschema) in members(schema, "properties") {
            let property = self.schema(subschema)?;
            self.terms.declare(name);
            parts.push(self.terms.add(Term::Property { name: name.clone(), schema: property }));
        }
        for (source, subschema) in members(schema, "patternProperties") {
            let names = self.pattern(source);
            let values = self.schema(subschema)?;
            parts.push(self.terms.add(Term::Members { names, schema: values }));
        }
        if let Some(others) = self.subschema(schema, "additionalProperties", Dialect::Draft4)? {
            parts.push(self.undeclared_members(&[schema], others));
        }
        if let Some(allowed_names) = self.subschema(schema, "propertyNames", Dialect::Draft6)? {
            parts.push(self.terms.add(Term::Members { names: allowed_names.not(), schema: TermId::FALSE }));
        }
        if let Some(others) = self.subschema(schema, "unevaluatedProperties", Dialect::Draft2019)? {
            parts.push(self.unevaluated_properties(schema, others));
        }
        if !self.is_at_least(Dialect::Draft2019) {
            return self.dependencies(schema, "dependencies", parts);
        }
        self.dependencies(schema, "dependentRequired", parts)?;
        self.dependencies(schema, "dependentSchemas", parts)?;
        // The dialect has dropped this keyword, and some validators still apply it.
        if schema.contains_key("dependencies") {
            parts.push(self.opaque("dependencies", schema));
        }
        Ok(())
    }

    fn required(&mut self, names: &[Value]) -> TermId {
        let mut parts = Vec::new();
        for name in names.iter().filter_map(Value::as_str) {
            parts.push(self.terms.add(Term::Required(name.to_owned())));
        }
        self.terms.and(parts)
    }

    /// An object that has the named member must also have the listed ones, or satisfy the schema.
    fn dependencies(&mut self, schema: &Schema, keyword: &str, parts: &mut Vec<TermId>) -> Result<()> {
        for (name, dependency) in members(schema, keyword) {
            let consequence = match dependency {
                Value::Array(names) => self.required(names),
                subschema => self.schema(subschema)?,
            };
            let is_object = self.terms.add(Term::Type(TypeSet::OBJECT));
            let has_member = self.terms.add(Term::Required(name.clone()));
            parts.push(self.terms.or([is_object.not(), has_member.not(), consequence]));
        }
        Ok(())
    }

    /// Every member that no `properties` or `patternProperties` of these schemas covers satisfies `others`.
    fn undeclared_members(&mut self, schemas: &[&Schema], others: TermId) -> TermId {
        let keys =
            |keyword| schemas.iter().flat_map(move |schema| members(schema, keyword)).map(|(key, _)| key.as_str());
        let mut declared: Vec<_> = keys("patternProperties").map(|source| self.pattern(source)).collect();
        declared.push(self.terms.enumeration(keys("properties")));
        let is_declared = self.terms.or(declared);
        self.terms.add(Term::Members { names: is_declared.not(), schema: others })
    }

    /// Gathers the schemas that apply to the same object, through `$ref` and `allOf`. Which members count as evaluated
    /// is fixed only while all of those must hold, so a union or a condition makes the keyword opaque.
    fn unevaluated_properties(&mut self, schema: &Schema, others: TermId) -> TermId {
        let mut applying = vec![schema];
        let mut index = 0;
        while let Some(&current) = applying.get(index) {
            let is_nested = index > 0;
            if current.contains_key("additionalProperties")
                || (is_nested && current.contains_key("unevaluatedProperties"))
            {
                // That keyword evaluates every member.
                return TermId::TRUE;
            }
            if has_any(current, &["anyOf", "oneOf", "if", "dependentSchemas"]) || index > MAX_DEPTH {
                return self.opaque("unevaluatedProperties", schema);
            }
            if let Some(Value::String(reference)) = current.get("$ref") {
                match self.document.resolve(reference) {
                    Ok(Target::Local(Value::Object(target))) => applying.push(target),
                    Ok(Target::Local(_)) => {}
                    Ok(Target::Remote) | Err(_) => return self.opaque("unevaluatedProperties", schema),
                }
            }
            if let Some(Value::Array(all)) = current.get("allOf") {
                applying.extend(all.iter().filter_map(Value::as_object));
            }
            index += 1;
        }
        self.undeclared_members(&applying, others)
    }
}

/// The value of `type`: one name, or a list of them.
fn named_types(names: &Value) -> TypeSet {
    let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
    names.iter().filter_map(Value::as_str).map(TypeSet::named).fold(TypeSet::NONE, TypeSet::union)
}

/// The terms of the keywords whose value is a number.
fn bounds(schema: &Schema) -> Vec<Term> {
    let number = |keyword: &str| schema.get(keyword).and_then(Value::as_f64);
    // In draft 4, `exclusiveMinimum` and `exclusiveMaximum` are flags. Later they are bounds of their own.
    let is_set = |flag: &str| schema.get(flag) == Some(&Value::Bool(true));
    let mut terms = Vec::new();
    if let Some(bound) = number("minimum") {
        terms.push(Term::Minimum { bound: Real::new(bound), inclusive: !is_set("exclusiveMinimum") });
    }
    if let Some(bound) = number("exclusiveMinimum") {
        terms.push(Term::Minimum { bound: Real::new(bound), inclusive: false });
    }
    if let Some(bound) = number("maximum") {
        terms.push(Term::Maximum { bound: Real::new(bound), inclusive: !is_set("exclusiveMaximum") });
    }
    if let Some(bound) = number("exclusiveMaximum") {
        terms.push(Term::Maximum { bound: Real::new(bound), inclusive: false });
    }
    if let Some(step) = number("multipleOf") {
        terms.push(Term::MultipleOf(Real::new(step)));
    }
    for (of, min_keyword, max_keyword) in SIZE_KEYWORDS {
        if let Some(min) = number(min_keyword) {
            terms.push(Term::Size { of, min: min as u64, max: u64::MAX });
        }
        if let Some(max) = number(max_keyword) {
            terms.push(Term::Size { of, min: 0, max: max as u64 });
        }
    }
    terms
}

/// The members of the object under a keyword. Nothing if there is no such object.
fn members<'a>(schema: &'a Schema, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema.get(keyword).and_then(Value::as_object).into_iter().flatten()
}
