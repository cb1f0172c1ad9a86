"""The context compass: carry on in this session, or start a new one?"""
