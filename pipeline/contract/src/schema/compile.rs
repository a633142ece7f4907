//! Turns a schema of any dialect into a term.

use std::{collections::HashMap, rc::Rc};

use census_toolset::schema::{Dialect, Document, Target};
use serde_json::{Map, Value};

use super::{
    pattern::Pattern,
    term::{Id, Kinds, Real, Term, Terms},
};

/// Subschemas, with every `$ref` written out. A few lines of references can stand for billions.
const MAX_UNFOLDED: u64 = 200_000;
const MAX_DEPTH: usize = 100;

type Schema = Map<String, Value>;
type Result<T> = std::result::Result<T, String>;

pub(super) fn compile(document: &Document, terms: &mut Terms) -> Result<Id> {
    if document.has_rebased_fragment() {
        return Err("a $ref inside an embedded schema with its own $id is not supported".to_owned());
    }
    let mut compiler = Compiler { document, terms, targets: HashMap::new(), unfolded: 0, depth: 0 };
    let id = compiler.target(&document.root)?;
    if document.has_idle_loop() { Err("a $ref leads back to itself".to_owned()) } else { Ok(id) }
}

#[derive(Clone, Copy)]
enum Progress {
    /// With the recursion that stands for it, once something inside has referred to it.
    Begun(Option<Id>),
    Done {
        id: Id,
        unfolded: u64,
    },
}

struct Compiler<'a> {
    document: &'a Document,
    terms: &'a mut Terms,
    targets: HashMap<*const Value, Progress>,
    unfolded: u64,
    depth: usize,
}

impl Compiler<'_> {
    fn since(&self, dialect: Dialect) -> bool {
        self.document.dialect >= dialect
    }

    fn spend(&mut self, subschemas: u64) -> Result<()> {
        self.unfolded += subschemas;
        if self.unfolded > MAX_UNFOLDED || self.depth > MAX_DEPTH {
            return Err("with each $ref written out, a schema has over 200,000 parts or 100 levels".to_owned());
        }
        Ok(())
    }

    fn target(&mut self, target: &Value) -> Result<Id> {
        match self.targets.get(&std::ptr::from_ref(target)).copied() {
            Some(Progress::Done { id, unfolded }) => self.spend(unfolded).map(|()| id),
            Some(Progress::Begun(known)) => {
                let id = known.unwrap_or_else(|| self.terms.recursion());
                self.targets.insert(target, Progress::Begun(Some(id)));
                Ok(id)
            }
            None => {
                self.targets.insert(target, Progress::Begun(None));
                let before = self.unfolded;
                let mut id = self.schema(target)?;
                if let Some(Progress::Begun(Some(recursion))) = self.targets.get(&std::ptr::from_ref(target)) {
                    self.terms.define(*recursion, std::mem::replace(&mut id, *recursion));
                }
                self.targets.insert(target, Progress::Done { id, unfolded: self.unfolded - before });
                Ok(id)
            }
        }
    }

    fn schema(&mut self, schema: &Value) -> Result<Id> {
        self.spend(1)?;
        let schema = match schema {
            Value::Bool(takes_all) => return Ok(Id::FALSE.negated_if(*takes_all)),
            Value::Object(schema) => schema,
            _ => return Err("a schema is not valid: it is neither an object nor a boolean".to_owned()),
        };
        self.depth += 1;
        let mut parts = Vec::new();
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            parts.push(match self.document.resolve(reference)? {
                Target::Here(target) => self.target(target)?,
                Target::Remote => {
                    self.terms.add(Term::Opaque(format!("{reference} from {}", self.document.root["$id"])))
                }
            });
        }
        if parts.is_empty() || self.since(Dialect::Draft2019) {
            self.scalars(schema, &mut parts);
            self.combinations(schema, &mut parts)?;
            self.arrays(schema, &mut parts)?;
            self.objects(schema, &mut parts)?;
        }
        self.depth -= 1;
        Ok(self.terms.and(parts))
    }

    /// `None` if the keyword is absent, or is newer than the dialect.
    fn part(&mut self, schema: &Schema, keyword: &str, since: Dialect) -> Result<Option<Id>> {
        schema.get(keyword).filter(|_| self.since(since)).map(|part| self.schema(part)).transpose()
    }

    fn list(&mut self, list: Option<&Value>) -> Result<Option<Vec<Id>>> {
        list.and_then(Value::as_array).map(|list| list.iter().map(|it| self.schema(it)).collect()).transpose()
    }

    /// For a keyword whose meaning depends on all around it.
    fn opaque(&mut self, keyword: &str, schema: &Schema) -> Id {
        let text = Value::from(schema.clone()).to_string();
        let rest = if text.contains("\"$ref\"") { self.document.text() } else { String::new() };
        self.terms.add(Term::Opaque(format!("{keyword} {:?} {text} {rest}", self.document.dialect)))
    }

    fn pattern(&mut self, source: &str) -> Id {
        self.terms.add(Term::Matches(Rc::new(Pattern::new(source))))
    }

    fn scalars(&mut self, schema: &Schema, parts: &mut Vec<Id>) {
        let mut terms = Vec::new();
        if let Some(named) = schema.get("type") {
            let names = named.as_array().map_or(std::slice::from_ref(named), Vec::as_slice);
            terms.push(Term::Type(Kinds(names.iter().fold(0, |all, name| all | kinds_named(name).0))));
        }
        parts.extend(schema.get("enum").and_then(Value::as_array).map(|all| self.terms.one_of_these(all.clone())));
        let constant = schema.get("const").filter(|_| self.since(Dialect::Draft6));
        parts.extend(constant.map(|only| self.terms.one_of_these([only.clone()])));
        let number = |keyword: &str| schema.get(keyword).and_then(Value::as_f64).map(Real::new);
        let bounds = [
            ("minimum", "exclusiveMinimum", Term::Above as fn(_, _) -> _),
            ("maximum", "exclusiveMaximum", Term::Below),
        ];
        for (inclusive, exclusive, term) in bounds {
            // Draft 4 has a flag where later ones have a number.
            terms.extend(number(inclusive).map(|bound| term(bound, schema.get(exclusive) != Some(&Value::Bool(true)))));
            terms.extend(number(exclusive).map(|bound| term(bound, false)));
        }
        terms.extend(number("multipleOf").map(Term::MultipleOf));
        for (kinds, noun) in [(Kinds::STRING, "Length"), (Kinds::ARRAY, "Items"), (Kinds::OBJECT, "Properties")] {
            terms.extend(number(&format!("min{noun}")).map(|least| Term::Size(kinds, least.get() as u64, u64::MAX)));
            terms.extend(number(&format!("max{noun}")).map(|most| Term::Size(kinds, 0, most.get() as u64)));
        }
        parts.extend(terms.into_iter().map(|term| self.terms.add(term)));
        parts.extend(schema.get("pattern").and_then(Value::as_str).map(|source| self.pattern(source)));
    }

    fn combinations(&mut self, schema: &Schema, parts: &mut Vec<Id>) -> Result<()> {
        if ["$dynamicRef", "$recursiveRef"].iter().any(|keyword| schema.contains_key(*keyword)) {
            return Err("$dynamicRef and $recursiveRef are not supported".to_owned());
        }
        parts.extend(self.list(schema.get("allOf"))?.into_iter().flatten());
        parts.extend(self.list(schema.get("anyOf"))?.map(|branches| self.terms.or(branches)));
        if let Some(branches) = self.list(schema.get("oneOf"))? {
            parts.push(self.terms.or(branches.iter().copied()));
            parts.extend((!self.terms.are_tagged_apart(&branches)).then(|| self.terms.at_most_one(&branches)));
        }
        parts.extend(self.part(schema, "not", Dialect::Draft4)?.map(Id::not));
        if let Some(condition) = self.part(schema, "if", Dialect::Draft7)? {
            for (keyword, escape) in [("then", condition.not()), ("else", condition)] {
                parts.extend(self.part(schema, keyword, Dialect::Draft7)?.map(|it| self.terms.or([escape, it])));
            }
        }
        Ok(())
    }

    fn arrays(&mut self, schema: &Schema, parts: &mut Vec<Id>) -> Result<()> {
        let (tuple, rest) = match schema.get("items") {
            _ if self.since(Dialect::Draft2020) => (schema.get("prefixItems"), "items"),
            Some(tuple) if tuple.is_array() => (Some(tuple), "additionalItems"),
            _ => (None, "items"),
        };
        let tuple = self.list(tuple)?.unwrap_or_default();
        let past_tuple = tuple.len();
        parts.extend(self.part(schema, rest, Dialect::Draft4)?.map(|it| self.terms.add(Term::Items(past_tuple, it))));
        parts.extend(tuple.into_iter().enumerate().map(|(index, item)| self.terms.add(Term::Item(index, item))));
        if schema.get("uniqueItems") == Some(&Value::Bool(true)) {
            parts.push(self.terms.add(Term::Unique));
        }
        let has = |keyword| schema.contains_key(keyword) && self.document.dialect >= Dialect::Draft2019;
        let is_counted = has("minContains") || has("maxContains");
        if let Some(wanted) = self.part(schema, "contains", Dialect::Draft6)? {
            if !is_counted || schema.get("minContains").is_none_or(|least| least != 0) {
                let array = self.terms.add(Term::Type(Kinds::ARRAY));
                let none = self.terms.add(Term::Items(0, wanted.not()));
                parts.push(self.terms.and([array, none]).not());
            }
            parts.extend(is_counted.then(|| self.opaque("contains", schema)));
        }
        if let Some(others) =
            self.part(schema, "unevaluatedItems", Dialect::Draft2019)?.filter(|_| !schema.contains_key(rest))
        {
            let is_alone =
                ["$ref", "allOf", "anyOf", "oneOf", "if", "contains"].iter().all(|it| !schema.contains_key(*it));
            parts.push(if is_alone {
                self.terms.add(Term::Items(past_tuple, others))
            } else {
                self.opaque("unevaluatedItems", schema)
            });
        }
        Ok(())
    }

    fn objects(&mut self, schema: &Schema, parts: &mut Vec<Id>) -> Result<()> {
        parts.push(self.required(schema.get("required")));
        for (name, part) in members(schema, "properties") {
            let part = self.schema(part)?;
            self.terms.declare(name);
            parts.push(self.terms.add(Term::Property(name.clone(), part)));
        }
        for (source, part) in members(schema, "patternProperties") {
            let term = Term::Members(self.pattern(source), self.schema(part)?);
            parts.push(self.terms.add(term));
        }
        if let Some(others) = self.part(schema, "additionalProperties", Dialect::Draft4)? {
            let term = Term::Members(self.declared(&[schema]).not(), others);
            parts.push(self.terms.add(term));
        }
        if let Some(names) = self.part(schema, "propertyNames", Dialect::Draft6)? {
            parts.push(self.terms.add(Term::Members(names.not(), Id::FALSE)));
        }
        if let Some(others) = self.part(schema, "unevaluatedProperties", Dialect::Draft2019)? {
            parts.push(self.unevaluated(schema, others));
        }
        let is_split = self.since(Dialect::Draft2019);
        let keywords = if is_split { &["dependentRequired", "dependentSchemas"][..] } else { &["dependencies"] };
        for (name, then) in keywords.iter().flat_map(|keyword| members(schema, keyword)) {
            let then = if then.is_array() { self.required(Some(then)) } else { self.schema(then)? };
            let [object, present] =
                [Term::Type(Kinds::OBJECT), Term::Required(name.clone())].map(|it| self.terms.add(it));
            parts.push(self.terms.or([object.not(), present.not(), then]));
        }
        // The dialect has dropped this keyword, and some validators still apply it.
        parts.extend((is_split && schema.contains_key("dependencies")).then(|| self.opaque("dependencies", schema)));
        Ok(())
    }

    fn required(&mut self, names: Option<&Value>) -> Id {
        let names = names.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let parts: Vec<_> = names.map(|name| self.terms.add(Term::Required(name.to_owned()))).collect();
        self.terms.and(parts)
    }

    /// Holds for the names that these schemas' `properties` and `patternProperties` cover.
    fn declared(&mut self, schemas: &[&Schema]) -> Id {
        let keys =
            |keyword| schemas.iter().flat_map(move |schema| members(schema, keyword)).map(|(key, _)| key.as_str());
        let mut names: Vec<_> = keys("patternProperties").map(|source| self.pattern(source)).collect();
        names.push(self.terms.one_of_these(keys("properties")));
        self.terms.or(names)
    }

    /// What counts as evaluated is fixed only while every schema that applies in place must hold.
    fn unevaluated(&mut self, schema: &Schema, others: Id) -> Id {
        let mut in_place = vec![schema];
        let mut next = 0;
        while let Some(&one) = in_place.get(next) {
            if one.contains_key("additionalProperties") || (next > 0 && one.contains_key("unevaluatedProperties")) {
                return Id::TRUE;
            }
            let target = one.get("$ref").and_then(Value::as_str).map(|reference| self.document.resolve(reference));
            let is_conditional = ["anyOf", "oneOf", "if", "dependentSchemas"].iter().any(|it| one.contains_key(*it));
            match target {
                _ if is_conditional || next > MAX_DEPTH => return self.opaque("unevaluatedProperties", schema),
                Some(Ok(Target::Here(target))) => in_place.extend(target.as_object()),
                Some(_) => return self.opaque("unevaluatedProperties", schema),
                None => {}
            }
            in_place
                .extend(one.get("allOf").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object));
            next += 1;
        }
        let term = Term::Members(self.declared(&in_place).not(), others);
        self.terms.add(term)
    }
}

fn members<'a>(schema: &'a Schema, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema.get(keyword).and_then(Value::as_object).into_iter().flatten()
}

fn kinds_named(name: &Value) -> Kinds {
    match name.as_str().unwrap_or_default() {
        "string" => Kinds::STRING,
        "integer" => Kinds::INTEGER,
        "number" => Kinds::NUMBER,
        "boolean" => Kinds::BOOLEAN,
        "object" => Kinds::OBJECT,
        "array" => Kinds::ARRAY,
        "null" => Kinds::NULL,
        _ => Kinds(0),
    }
}
