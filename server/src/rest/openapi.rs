//! The parts of the OpenAPI document that all routes share. Each handler's attribute gives the rest.

use crate::error::Malformed;
use pergola_wire::Problem;
use pergola_wire::rest::ExportFormat;
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Components, Content, Ref, RefOr, Required, ResponseBuilder, Schema};
use utoipa::{OpenApi, PartialSchema};

#[derive(OpenApi)]
#[openapi(
    info(title = "Pergola", description = "A room or an agent in a path is given by id or by name. Sockets are described in docs/wire.md."),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(Problem, Malformed, ExportFormat))
)]
pub struct Base;

const FAILURES: [(&str, &str, &str); 2] =
    [("422", "Malformed", "A request of the wrong shape"), ("default", "Problem", "A refusal or a fault")];

pub fn complete(mut document: openapi::OpenApi) -> openapi::OpenApi {
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", token);
    for (path, item) in &mut document.paths.paths {
        for operation in
            [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten()
        {
            for (status, schema, description) in FAILURES {
                let body = Content::new(Some(Ref::from_schema_name(schema)));
                let failure = ResponseBuilder::new().description(description).content("application/json", body);
                operation.responses.responses.insert(status.to_owned(), failure.build().into());
            }
            name_path_parameters(path, operation);
            allow_no_body(operation, components);
            // Handlers of different resources share their names.
            operation.operation_id = None;
        }
    }
    document
}

/// All are strings. utoipa leaves out those that a handler takes as an id type.
fn name_path_parameters(path: &str, operation: &mut Operation) {
    for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let parameters = operation.parameters.get_or_insert_default();
        if !parameters.iter().any(|listed| matches!(listed, RefOr::T(listed) if listed.name == name)) {
            let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
            parameters.push(RefOr::T(parameter.schema(Some(String::schema())).build()));
        }
    }
}

/// No body counts as `{}`, which is enough where no field is required.
fn allow_no_body(operation: &mut Operation, components: &Components) {
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && let Some(RefOr::T(Content { schema: Some(RefOr::Ref(to)), .. })) = body.content.get("application/json")
        && let Some(name) = to.ref_location.rsplit('/').next()
        && let Some(RefOr::T(Schema::Object(fields))) = components.schemas.get(name)
        && fields.required.is_empty()
    {
        body.required = Some(Required::False);
    }
}
