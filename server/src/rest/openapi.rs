//! The parts of the OpenAPI document that all routes share. Each handler's attribute gives the rest.

use pergola_wire::Problem;
use pergola_wire::rest::ExportFormat;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};

#[derive(OpenApi)]
#[openapi(
    info(title = "Pergola", description = "A room or an agent in a path is given by id or by name. Sockets are described in docs/wire.md."),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(Problem, ExportFormat))
)]
pub struct Base;

pub fn complete(mut document: openapi::OpenApi) -> openapi::OpenApi {
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let failure =
        ResponseBuilder::new().description("A refusal or a fault").content("application/json", problem).build();
    for item in document.paths.paths.values_mut() {
        for operation in
            [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".to_owned(), failure.clone().into());
            // Handlers of different resources share their names.
            operation.operation_id = None;
        }
    }
    document
}
