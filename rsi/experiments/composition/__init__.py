"""Does a model that knows every rule fail where they must be combined in a new way?"""
