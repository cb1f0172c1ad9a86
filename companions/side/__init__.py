"""Side chats: `/side` opens a parallel session, and brings its conclusions back."""
