def film(*a,**k): pass
