//! What each role may do in a room.

use pergola_wire::{ErrorCode, Problem, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Permission {
    /// See settings and members.
    View,
    /// Read messages.
    Read,
    /// Post, and stop, retry or continue agents.
    Post,
    /// Change settings and members.
    Manage,
    /// Delete the room, and appoint or remove owners.
    Own,
}

/// The one check behind every socket frame and route. `role` is `None` for someone who is not a member.
///
/// A server admin administers every room, but has to join one, where its members see it, to read or post.
pub fn check(role: Option<Role>, is_server_admin: bool, permission: Permission) -> Result<(), Problem> {
    use {Permission::*, Role::*};
    let refusal = match (permission, role) {
        (View | Manage | Own, _) if is_server_admin => return Ok(()),
        (_, None) => "Not a member of this room; ask one of its admins to add you",
        (View | Read, _)
        | (Post, Some(Member | Admin | Owner))
        | (Manage, Some(Admin | Owner))
        | (Own, Some(Owner)) => {
            return Ok(());
        }
        (Post, _) => "Observers can only read; ask a room admin for the member role",
        (Manage, _) => "Only a room admin or owner can do this; ask one of them",
        (Own, _) => "Only a room owner can do this; ask one of them",
    };
    Err(Problem::new(ErrorCode::Forbidden, refusal))
}
